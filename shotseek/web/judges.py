"""The second looks that a server offers. A visitor picks among their names, and no more."""

from collections.abc import Collection, Sequence
from typing import Any

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.paths import PathLike, listed
from shotseek.pipeline.judges.names import shown_name
from shotseek.pipeline.search.request import SecondLookOptions


class Judges:
    def __init__(self, models: PathLike | Sequence[PathLike] = (), **options: Any) -> None:
        self._options = SecondLookOptions.of(**options)
        self._models: dict[str, str] = {}
        for model in listed(models):
            if self._models.setdefault(name := shown_name(model), model) != model:
                raise InputError(f"Two of the models for a second look are called {name!r}.")

    @property
    def names(self) -> list[str]:
        return list(self._models)

    def check(self, stored: Collection[str]) -> None:
        """A mistyped name is found out at the start. Nothing is loaded, and nobody is asked."""
        from shotseek.pipeline.judges.choosing import judge_named

        for model in self._models.values():
            if model not in stored:
                judge_named(model, Machine())

    def search_options(self, name: str | None, depth: int | None) -> dict[str, Any]:
        """For what a visitor asked, who may lower the depth."""
        if not name:
            return {}
        if name not in self._models:
            offered = ", ".join(self._models) or "none, since it was started with no --rerank"
            raise InputError(f"For a second look this server offers {offered}.")
        most = self._options.rerank_depth
        if depth is not None and not 1 <= depth <= most:
            raise InputError(f"rerank_depth should be from 1 to {most} here, not {depth}.")
        return dict(self._options) | {"rerank": self._models[name], "rerank_depth": depth or most}
