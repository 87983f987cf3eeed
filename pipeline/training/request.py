"""The options of `shotseek train`."""

from typing import Self

from pydantic import model_validator

from shotseek.pipeline.common.choices import Recipe, SizeName
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.options import (
    REQUIRED,
    AbsolutePath,
    AbsolutePaths,
    MachineOptions,
    Names,
    OptionalPath,
    option,
)


class TrainingRequest(MachineOptions):
    stores: AbsolutePaths = option(
        REQUIRED, "The stores that hold the clips' features.", "DIR", name="store"
    )
    captions: AbsolutePaths = option(REQUIRED, "The files of captions to train on.", "FILE")
    val: AbsolutePath = option(REQUIRED, "A file with the captions of held-out clips.", "FILE")
    out: AbsolutePath = option(
        REQUIRED, "The folder for the model. A stopped run resumes from there.", "DIR"
    )
    recipe: Recipe = option("dual-task", "What to train.")
    size: SizeName | None = option(None, "By default paper on a GPU, and small on a CPU.")
    backbones: Names = option(
        (), "Train on this backbone's features, and not on all.", "NAME", name="backbone"
    )
    epochs: int | None = option(None, "Stop after this many at the latest.", "N", ge=1)
    concept_count: int = option(20, "A word or phrase in more captions is a concept.", "N")
    word_vectors: OptionalPath = option(
        None, "Start from word vectors in word2vec's or GloVe's text format.", "FILE"
    )
    exclusive: OptionalPath = option(
        None, "For the recipe unlikelihood: your own list of exclusive pairs.", "FILE"
    )
    wordnet: OptionalPath = option(
        None, "For the recipe unlikelihood: add the antonyms in this copy of WordNet.", "DIR"
    )
    encoder: str | None = option(
        None,
        "For the recipe pretrained: the encoder to adapt. By default siglip2, or else the first.",
        "NAME",
    )
    captions_per_clip: int | None = option(
        None,
        "For the recipe pretrained: how many are encoded. By default 6 if small, else all.",
        "N",
        ge=1,
    )
    seed: int = option(0, "The seed of all that is random.", "N", ge=0, lt=2**63)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.stores or not self.captions:
            raise InputError("Training needs at least one store and one caption file.")
        if self.out in self.stores:
            raise InputError(f"{self.out} is a store: give the model a folder of its own.")
        for flag, given, is_used in (
            ("--exclusive", self.exclusive, self.recipe == "unlikelihood"),
            ("--wordnet", self.wordnet, self.recipe == "unlikelihood"),
            ("--encoder", self.encoder, self.recipe == "pretrained"),
            ("--captions-per-clip", self.captions_per_clip, self.recipe == "pretrained"),
            ("--word-vectors", self.word_vectors, self.recipe != "pretrained"),
        ):
            if given and not is_used:
                raise InputError(f"The recipe {self.recipe} has no use for {flag}.")
        return self
