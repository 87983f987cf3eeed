"""A program that was written against a release keeps working."""

import inspect
import re

import pytest

from shotseek.cli.arguments import build_parser
from tests.released import interface
from tests.released.interface import RELEASED


@pytest.mark.parametrize("name", RELEASED["python"])
def test_every_call_that_worked_still_does(name):
    then, now = RELEASED["python"][name], interface.python_interface()[name]
    defaults = {parameter: default for parameter, _, default in now}
    for position, (parameter, kind, default) in enumerate(then):
        assert defaults.pop(parameter) == default or default is None, parameter
        if kind != "KEYWORD_ONLY":
            assert now[position][:2] == [parameter, kind]
    assert "required" not in defaults.values()


def test_results_keep_their_fields():
    now = interface.result_fields()
    for name, fields in RELEASED["results"].items():
        assert set(fields) <= set(now[name]), name


def test_commands_keep_their_flags_and_choices():
    now = interface.flags(build_parser())
    for command, flags in RELEASED["flags"].items():
        for flag, choices in flags.items():
            assert set(choices) <= set(now[command][flag]), (command, flag)


@pytest.mark.parametrize("name", dict(interface.public_members()))
def test_every_public_name_has_a_docstring_that_names_its_arguments(name):
    value = dict(interface.public_members())[name]
    assert value.__doc__
    if interface.has_parameters(value):
        owners = inspect.getmro(value) if inspect.isclass(value) else [value]
        described = re.findall(r"^ +(\w+): \S", "\n".join(o.__doc__ for o in owners), re.M)
        assert set(inspect.signature(value).parameters) - {"self"} <= set(described)
