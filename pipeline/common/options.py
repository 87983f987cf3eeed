"""A request declares each of its options once.

Python's signatures, the flags, the HTTP parameters and Prefect's parameters are made from that.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.paths import absolute, listed

Function = TypeVar("Function", bound=Callable[..., Any])
REQUIRED = PydanticUndefined

# As users give them: relative or not, and one where there may be several.
AbsolutePath = Annotated[Path, BeforeValidator(absolute)]
OptionalPath = Annotated[
    Path | None, BeforeValidator(lambda path: absolute(path) if path else None)
]
Names = Annotated[tuple[str, ...], BeforeValidator(listed)]
AbsolutePaths = Annotated[tuple[AbsolutePath, ...], BeforeValidator(listed)]


@dataclass(frozen=True)
class Spelling:
    """How an option is written outside Python."""

    placeholder: str | None  # for its value, in --help
    name: str | None  # of the flag and the HTTP parameter, if that is not the option's own


def option(
    default: Any, about: str, placeholder: str | None = None, name: str | None = None, **limits: Any
) -> Any:
    """`limits` are pydantic's, such as `ge` and `le`."""
    field = Field(default, description=about, **limits)
    field.metadata.append(Spelling(placeholder, name))
    return field


class Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def of(cls, /, **options: Any) -> Self:
        """From options as users give them. A mistaken value raises `InputError`."""
        fields = cls.model_fields
        given = {n: v for n, v in options.items() if not (n in fields and _is_blank(fields[n], v))}
        try:
            return cls(**given)
        except ValidationError as error:
            first = error.errors()[0]
            name, said = first["loc"][0], first["msg"].removeprefix("Input ")
            if first["type"] == "extra_forbidden":
                raise TypeError(f"There is no option {name!r}.") from None
            raise InputError(f"{name} {said}, not {first['input']!r}.") from None


class MachineOptions(Request):
    weights: OptionalPath = option(
        None, "A folder of weights, with a subfolder for each backbone.", "DIR"
    )
    device: str = option("auto", "Where the networks run: auto, cpu, cuda, cuda:N or mps.")


def spelling(field: FieldInfo) -> Spelling:
    return next(each for each in field.metadata if isinstance(each, Spelling))


def is_repeated(field: FieldInfo) -> bool:
    return get_origin(field.annotation) is tuple


def value_types(field: FieldInfo) -> list[Any]:
    """Those that JSON and a command line can hold, where a path is text."""
    is_union = get_origin(field.annotation) in (Union, UnionType)
    types = get_args(field.annotation) if is_union else [field.annotation]
    return list(dict.fromkeys(str if each in (Path, bytes) else each for each in types))


def plain_type(field: FieldInfo) -> Any:
    return list[str] if is_repeated(field) else reduce(or_, value_types(field))


def choices(field: FieldInfo) -> tuple[str, ...]:
    first = value_types(field)[0]
    return get_args(first) if get_origin(first) is Literal else ()


def _is_blank(field: FieldInfo, value: Any) -> bool:
    """None stands for the default, and so does empty text for a choice or a list."""
    is_empty = isinstance(value, str) and not value and (choices(field) or is_repeated(field))
    return not field.is_required() and (value is None or bool(is_empty))


def default_of(field: FieldInfo) -> Any:
    return inspect.Parameter.empty if field.is_required() else field.default


def documented(function: Function, request: type[Request]) -> Function:
    """Add the options to the list of arguments that ends the function's docstring."""
    text = inspect.cleandoc(function.__doc__ or "")
    lines = [text] if "\nArgs:" in text else [text, "", "Args:"]
    lines += [f"    {name}: {field.description}" for name, field in request.model_fields.items()]
    function.__doc__ = "\n".join(lines)
    return function


def takes_options(request: type[Request]) -> Callable[[Function], Function]:
    """For a function that ends in `**options`: its signature and docstring then name each."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default_of(field))
            for name, field in request.model_fields.items()
            if name not in signature.parameters
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *keywords])
        return documented(function, request)

    return decorate
