"""A flow's parameters are the options of its request."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from pydantic.fields import FieldInfo

from shotseek.pipeline.common.options import (
    Request,
    default_of,
    documented,
    is_repeated,
    plain_type,
)

Asked = TypeVar("Asked", bound=Request)
Result = TypeVar("Result")


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    annotation, default = plain_type(field), default_of(field)
    if is_repeated(field) and not field.is_required():
        annotation, default = annotation | None, None
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def takes_parameters(
    request: type[Asked],
) -> Callable[[Callable[[Asked], Result]], Callable[..., Result]]:
    """Prefect reads a flow's parameters from its signature, so this writes that."""
    parameters = [_parameter(name, field) for name, field in request.model_fields.items()]

    def decorate(body: Callable[[Asked], Result]) -> Callable[..., Result]:
        @wraps(body)
        def with_parameters(**given: Any) -> Result:
            return body(request.of(**given))

        vars(with_parameters)["__signature__"] = inspect.Signature(parameters)
        with_parameters.__annotations__ = {each.name: each.annotation for each in parameters}
        return documented(with_parameters, request)

    return decorate


def parameters_of(request: Request) -> dict[str, Any]:
    def plain(value: object) -> object:
        if isinstance(value, tuple):
            return [*map(plain, value)]
        return str(value) if isinstance(value, Path) else value

    return {name: plain(value) for name, value in request}
