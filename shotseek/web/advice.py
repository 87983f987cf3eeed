"""Why a store cannot be searched yet, and what its user should do next."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from shotseek.pipeline.common.reports import Status


@dataclass(frozen=True)
class Advice:
    text: str
    command: str | None = None  # to type next

    def __str__(self) -> str:
        return f"{self.text} Run `{self.command}`." if self.command else self.text


LOADING = Advice("The models are loading, and then the videos can be searched.")


def advice_for(path: Path, status: Status) -> Advice:
    """For a store that has no generation with a model."""
    run, store = status.indexing, f"--store {shlex.quote(str(path))}"
    index = f"shotseek index {store}" if status.source else f"shotseek index FOLDER {store}"
    if run and run.state == "running":
        return Advice("The videos are being indexed, and none can be searched yet.")
    if run:
        return Advice(f"Indexing did not finish. {str(run.error).rstrip('.')}.", index)
    if status.generation and status.source:
        return Advice(
            "The store holds features, but no model to search them with. Add the zero-shot "
            "model, or the folder of one that `shotseek train` made.",
            f"{index} --model zero-shot",
        )
    if status.generation:  # zero-shot needs SigLIP's features, and there are no videos to give them
        return Advice(
            "The store holds features, but no model to search them with. Make one with "
            "`shotseek train`, and add its folder.",
            f"shotseek index {store} --model MODEL",
        )
    if status.source:
        return Advice(f"The videos in {status.source} have not been indexed yet.", index)
    return Advice("The store holds no videos yet. Index a folder of them.", index)
