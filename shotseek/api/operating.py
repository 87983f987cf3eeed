"""Look after a store, and the machine that it runs on."""

from collections.abc import Sequence

from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.machine import weights_folder
from shotseek.pipeline.common.paths import PathLike, absolute, listed, source_place
from shotseek.pipeline.common.reports import Cleanup, Verification
from shotseek.pipeline.doctor.diagnosis import Diagnosis


@as_shotseek_errors()
def verify(store: PathLike) -> Verification:
    """Check every file of a store. The next `index` makes the damaged ones anew.

    Args:
        store: The store's folder.
    """
    from shotseek.pipeline.store import repairing
    from shotseek.pipeline.store.store import Store

    return repairing.verify(Store(absolute(store)))


@as_shotseek_errors()
def gc(store: PathLike) -> Cleanup:
    """Free the disk of old generations and of removed videos' rows, but of nothing in use.

    Args:
        store: The store's folder.
    """
    from shotseek.pipeline.indexing.housekeeping import collect_garbage
    from shotseek.pipeline.store.store import Store

    return collect_garbage(Store(absolute(store)))


@as_shotseek_errors()
def doctor(
    *,
    weights: PathLike | None = None,
    device: str = "auto",
    sources: PathLike | Sequence[PathLike] = (),
) -> Diagnosis:
    """Try the GPU, the decoders and FAISS, and look for each backbone's weights.

    Args:
        weights: A folder of weights, with a subfolder for each backbone.
        device: Where the networks run: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        sources: Folders or addresses to list and read from, as indexing would.
    """
    from shotseek.pipeline.doctor.examining import examine

    return examine(weights_folder(weights, None), device, [*map(source_place, listed(sources))])
