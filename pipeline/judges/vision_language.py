"""SmolVLM on this machine: how likely is it to answer yes, and not no?"""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.judges.cache import kept_features
from shotseek.pipeline.judges.judge import WORDING, Judge, question
from shotseek.pipeline.store.features import weights_sha256

if TYPE_CHECKING:
    from shotseek.extractors.backbones.smolvlm import SmolVLM

REPOSITORY = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
REVISIONS = {REPOSITORY: "4cde9d208e19519c36917aa170fffc7e381aa0ad"}
MODEL_TYPES = ("smolvlm", "idefics3")  # the first SmolVLM went by the second


def holds_smolvlm(folder: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads((folder / "config.json").read_bytes())["model_type"] in MODEL_TYPES
    return False


class VisionLanguageJudge(Judge):
    """`source` is a folder, or the name of a repository on Hugging Face."""

    def __init__(self, source: Path | str, device: str) -> None:
        if not find_spec("transformers"):
            raise InputError(
                "A vision-language model needs Transformers: install shotseek[second-look]."
            )
        self._source, self._device = source, device
        self._turn = Lock()  # the network takes every core

    @cached_property
    def _weights_id(self) -> str:
        if isinstance(self._source, str):
            return fingerprint([self._source, REVISIONS.get(self._source)])
        files = sorted([*self._source.glob("*.safetensors"), *self._source.glob("*.json")])
        return fingerprint([weights_sha256(file) for file in files])

    @property
    def id(self) -> str:
        return fingerprint([self._weights_id, WORDING])

    @cached_property
    def _network(self) -> "SmolVLM":
        from shotseek.extractors.backbones.smolvlm import SmolVLM
        from shotseek.extractors.runtime import choose_runtime

        source = str(self._source)
        return SmolVLM(source, REVISIONS.get(source), choose_runtime(self._device))

    def load(self) -> None:
        with self._turn:
            _ = self._network

    def score(self, jpegs: Sequence[bytes], sentence: str, deadline: float) -> float:
        with self._turn:
            pictures = [
                kept_features(self._weights_id, jpeg, self._network.features) for jpeg in jpegs
            ]
            return self._network.probability_of_yes(pictures, question(sentence, len(jpegs)))
