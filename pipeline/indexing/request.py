"""The options of `shotseek index`."""

import os
from typing import Annotated

from pydantic import BeforeValidator

from shotseek.pipeline.common.choices import Decoder, Sampling, ShotMode
from shotseek.pipeline.common.options import (
    REQUIRED,
    AbsolutePath,
    MachineOptions,
    Names,
    OptionalPath,
    option,
)

MOST_WORKERS = 64

NameOrPath = Annotated[str | None, BeforeValidator(lambda given: given and os.fspath(given))]


class ShotOptions(MachineOptions):
    """Those that `import` has too."""

    store: AbsolutePath = option(REQUIRED, "The folder that holds the features and indexes.", "DIR")
    source: OptionalPath = option(
        None, "A folder of videos, or V3C's. The store remembers it.", "SOURCE"
    )
    shots: ShotMode | None = option(
        None,
        "Take the shots from V3C's msb files, detect them, or make one of each file. "
        "At first it is auto: msb if those files are there, else detect. The store remembers it.",
    )


class IndexRequest(ShotOptions):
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
