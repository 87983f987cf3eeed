"""The options of `shotseek import`."""

import re
from typing import Self

from pydantic import model_validator

from shotseek.pipeline.common.choices import Rows
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.options import REQUIRED, AbsolutePath, option
from shotseek.pipeline.indexing.request import ShotOptions


class ImportRequest(ShotOptions):
    features: AbsolutePath = option(REQUIRED, "The folder that holds id.txt.", "FEATURES")
    backbone: str | None = option(
        None, "The backbone that made the features.", "BACKBONE", name="as"
    )
    name: str | None = option(None, "Keep the features under this name, as those of no backbone.")
    rows: Rows | None = option(None, "What a row describes. By default the ids tell.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        from shotseek.extractors.backbones.catalogue import BACKBONES  # which imports NumPy

        if (self.backbone is None) == (self.name is None):
            raise InputError("Say either which backbone made the features, or what to call them.")
        if self.name is not None and not re.fullmatch(r"\w[\w.+-]{0,99}", self.name):
            raise InputError(
                f"A name is up to 100 letters, digits, dots and dashes, not {self.name!r}."
            )
        if self.name in BACKBONES:
            raise InputError(
                f"{self.name} is a backbone: use --as if it made them, else another name."
            )
        return self
