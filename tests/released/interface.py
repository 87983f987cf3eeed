"""Describe what shotseek offers to programs. The JSON beside this is the first release's."""

import argparse
import dataclasses
import inspect
import json
import typing
from pathlib import Path

import shotseek

RELEASED = json.loads(Path(__file__).with_name("interface-d04ccc1.json").read_text())


def parameters(function):
    """Each as [name, kind, default]. Options that came as a TypedDict told no default."""
    found = []
    for each in inspect.signature(function).parameters.values():
        if typing.get_origin(each.annotation) is typing.Unpack:
            [options] = typing.get_args(each.annotation)
            found += [[name, "KEYWORD_ONLY", None] for name in options.__annotations__]
        else:
            default = "required" if each.default is each.empty else repr(each.default)
            found.append([each.name, each.kind.name, default])
    return found


def public_members():
    for name in shotseek.__all__:
        yield name, (value := getattr(shotseek, name))
        if inspect.isclass(value):
            for member, each in inspect.getmembers(value):
                is_ours = inspect.isfunction(each) or isinstance(each, property)
                if is_ours and not member.startswith("_"):
                    yield f"{name}.{member}", each


def has_parameters(value):
    is_plain_error = inspect.isclass(value) and not inspect.isfunction(value.__init__)
    return not (is_plain_error or isinstance(value, property))


def python_interface():
    return {
        name: parameters(value) if has_parameters(value) else [] for name, value in public_members()
    }


def result_fields():
    return {
        name: [field.name for field in dataclasses.fields(value)]
        for name, value in public_members()
        if dataclasses.is_dataclass(value)
    }


def flags(parser):
    [commands] = (each for each in parser._actions if isinstance(each, argparse._SubParsersAction))
    return {
        name: {
            flag: [*(action.choices or ())]
            for action in command._actions
            for flag in action.option_strings
        }
        for name, command in commands.choices.items()
    }


def routes(description):
    return {
        f"{method} {path}": [each["name"] for each in operation.get("parameters", ())]
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    }
