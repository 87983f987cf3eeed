"""The options of `shotseek index`."""

import os
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from shotseek.pipeline.common.choices import Decoder, Sampling, ShotMode
from shotseek.pipeline.common.options import (
    REQUIRED,
    AbsolutePath,
    MachineOptions,
    Names,
    OptionalPath,
    option,
)
from shotseek.pipeline.common.paths import PathLike, listed, source_place

MOST_WORKERS = 64

GivenSources = PathLike | Sequence[PathLike] | None
Place = Annotated[str | None, BeforeValidator(lambda given: source_place(given) if given else None)]
Places = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: [*dict.fromkeys(map(source_place, filter(None, listed(given))))]),
]
NameOrPath = Annotated[str | None, BeforeValidator(lambda given: given and os.fspath(given))]


class ShotOptions(MachineOptions):
    """Those that `import` has too."""

    store: AbsolutePath = option(REQUIRED, "The folder that holds the features and indexes.", "DIR")
    source: Place = option(
        None,
        "A folder of videos, V3C's, or an address such as s3://bucket/videos. "
        "The store remembers it.",
        "SOURCE",
    )
    shots: ShotMode | None = option(
        None,
        "Take the shots from V3C's msb files, detect them, or make one of each file. "
        "At first it is auto: msb if those files are there, else detect. The store remembers it.",
    )


class IndexRequest(ShotOptions):
    add_sources: Places = option(
        (), "Index this source besides those that the store has.", "SOURCE", name="add_source"
    )
    drop_sources: Names = option(
        (), "Take this source and its videos out of the store.", "NAME", name="drop_source"
    )
    exclude: Names = option(
        (), "Leave out the files and folders that match. The store remembers it.", "GLOB"
    )
    profile: NameOrPath = option(
        None,
        "zero-shot (at first), zero-shot-large, vireo21, or a .toml file. The store remembers it.",
    )
    models: Names = option(
        (),
        "Search with the trained model in this folder, or with zero-shot. The store remembers it.",
        "DIR",
        name="model",
    )
    backbones: Names = option(
        (), "Extract this backbone's features. The store remembers it.", "NAME", name="backbone"
    )
    encoders: Names = option(
        (),
        "Also search with this encoder: siglip2, siglip2-large, or any SigLIP or OpenCLIP model, "
        "as a repository on Hugging Face or a folder. The store remembers it.",
        "ENCODER",
        name="encoder",
    )
    drop_encoders: Names = option(
        (), "Stop extracting and searching with this encoder.", "NAME", name="drop_encoder"
    )
    sampling: Sampling | None = option(
        None,
        "Look only at the frames that add something, or at two frames of every second. "
        "The store remembers it.",
    )
    concepts: OptionalPath = option(
        None, "A file with the zero-shot concepts, one a line. The store remembers them.", "FILE"
    )
    speech: bool | None = option(
        None, "Transcribe the videos that have sound and no subtitles. The store remembers it."
    )
    screen_text: bool | None = option(
        None, "Read titles, captions, slides and signs. The store remembers it."
    )
    decoder: Decoder = option("pyav", "The library that decodes the videos.")
    strict: bool = option(False, "End with an error if any video fails.")
    allow_removal: bool = option(False, "Go on even if over half of the videos are gone.")
    redetect: bool = option(
        False, "Find the shots again in videos that an earlier release indexed."
    )
    retry_failed: bool = option(False, "Try the videos that failed before again.")
    workers: int | None = option(
        None,
        "How many processes decode and run the networks: by default 1, or up to 3 on a GPU.",
        "N",
        ge=1,
        le=MOST_WORKERS,
    )
    ray: str | None = option(
        None, "Extract on the Ray cluster at this address, or start one with: local.", "ADDRESS"
    )

    @model_validator(mode="before")
    @classmethod
    def _several_sources(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Several are added to the store's. One alone may say that its videos have moved."""
        for each in listed(given.get("drop_sources") or ()) + listed(given.get("exclude") or ()):
            source_place(each)  # which refuses a secret
        sources = listed(given.get("source") or ())
        if len(sources) < 2:
            return given | {"source": next(iter(sources), None)}
        added = [*sources, *listed(given.get("add_sources") or ())]
        return given | {"source": None, "add_sources": added}
