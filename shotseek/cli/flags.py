"""Make flags from the options of a request."""

from argparse import SUPPRESS, BooleanOptionalAction, _ActionsContainer
from collections.abc import Container, Sequence
from functools import partial
from typing import Any

from pydantic.fields import FieldInfo

from shotseek.pipeline.common.options import Request, choices, is_repeated, spelling, value_types


def add_flags(parser: _ActionsContainer, request: type[Request], but: Container[str] = ()) -> None:
    fields = request.model_fields
    for name in sorted(fields, key=lambda name: not fields[name].is_required()):
        if name not in but:
            add_flag(parser, request, name)


def add_flag(parser: _ActionsContainer, request: type[Request], name: str) -> None:
    """A flag that is not given is not passed on, so each default has one home."""
    field = request.model_fields[name]
    word = (spelling(field).name or name).replace("_", "-")
    parser.add_argument(
        f"--{word}" if len(word) > 1 else f"-{word}",
        dest=name,
        default=SUPPRESS,
        required=field.is_required(),
        help=_help(field),
        **_reading(field),
    )


def add_positional(
    parser: _ActionsContainer, request: type[Request], name: str, **how: Any
) -> None:
    field = request.model_fields[name]
    parser.add_argument(name, metavar=spelling(field).placeholder, help=field.description, **how)


def in_any_case(allowed: Sequence[str], text: str) -> str:
    return next((each for each in allowed if each.lower() == text.lower()), text)


def _reading(field: FieldInfo) -> dict[str, Any]:
    kind, placeholder = value_types(field)[0], spelling(field).placeholder
    if kind is bool:
        return {"action": BooleanOptionalAction if field.default is None else "store_true"}
    if allowed := choices(field):
        return {"choices": allowed, "type": partial(in_any_case, allowed)}
    if not is_repeated(field):
        return {"type": kind, "metavar": placeholder}
    if field.is_required():
        return {"action": "extend", "nargs": "+", "metavar": placeholder}
    return {"action": "append", "metavar": placeholder}


def _help(field: FieldInfo) -> str:
    if field.is_required():
        return f"{field.description}"
    if is_repeated(field):
        return f"{field.description} May be repeated."
    return (
        f"{field.description} Default: {field.default}."
        if field.default
        else f"{field.description}"
    )
