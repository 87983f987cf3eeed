"""Find damaged parts of a store, and take them out of use."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from shotseek.pipeline.common.errors import StoreDamaged
from shotseek.pipeline.common.progress import Progress, log
from shotseek.pipeline.common.reports import Fault, Verification
from shotseek.pipeline.store.generation import Manifest, latest_generation
from shotseek.pipeline.store.seals import check_hashes, check_sizes, sealed_bytes
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.sweeping import Sweeper

HASHING_THREADS = 4


def _parts(store: Store) -> list[str]:
    """The folders that searches and runs need."""
    history = store.history
    models = store.named_models()
    generations = list(history.published)[-1:]
    for folder in (store.path / name for name in generations):
        with suppress(OSError, StoreDamaged):  # its own check will say why
            models.update(Manifest.load(folder).models.values())
    segments = [segment.path for segment in history.written]
    return [*generations, *(f"models/{id_}" for id_ in sorted(models)), *segments]


def _fault(store: Store, error: StoreDamaged) -> Fault:
    """The error is not kept: its traceback would keep a run, and its pin on a generation, alive."""
    return Fault(error.path.relative_to(store.path).as_posix(), error.reason)


def verify(store: Store) -> Verification:
    """Reads every file. What fails is noted in the log, for searches to refuse and runs to mend."""
    parts, faults, checked = _parts(store), {}, 0

    def examine(name: str) -> tuple[int, Fault | None]:
        try:
            check_sizes(store.path / name)
            check_hashes(store.path / name)
            return sealed_bytes(store.path / name), None
        except StoreDamaged as error:
            return 0, _fault(store, error)

    pool = ThreadPoolExecutor(HASHING_THREADS)
    try:
        with Progress("Verifying", len(parts), "folders") as progress:
            for name, (size, fault) in zip(parts, pool.map(examine, parts), strict=True):
                checked += size
                if fault:
                    faults[name] = fault
                progress.advance()
    finally:
        pool.shutdown(cancel_futures=True)
    # A run may have replaced and deleted some meanwhile.
    faults = {name: faults[name] for name in _parts(store) if name in faults}
    if list(faults) != (store.latest("faulty") or []):
        try:
            store.commit({"faulty": list(faults)})
        except OSError as error:
            log.warning("The result could not be noted in the store: %s.", error.strerror)
    return Verification(len(parts), checked, list(faults.values()) or _shortfalls(store))


def _shortfalls(store: Store) -> list[Fault]:
    """What a repair took out of use, if it was stopped before making it anew."""
    if store.latest("faulty") or not (generation := latest_generation(store)):
        return []
    view, keys = generation.store, generation.shots.keys
    held = {column.id: view.column(column).has(keys).sum() for column in view.feature_columns()}
    return [
        Fault(f"segments/{column}", f"lacks {count - held.get(column, 0)} of its shots")
        for column, count in generation.manifest.features.items()
        if held.get(column, 0) < count
    ]


def find_damaged(store: Store) -> dict[str, Fault]:
    """By the files' sizes, and what `verify` last found. Reads no file through."""
    faults = {}
    for name in _parts(store):
        try:
            store.check(store.path / name)
        except StoreDamaged as error:
            faults[name] = _fault(store, error)
    return faults


def retire(store: Store, names: Collection[str]) -> None:
    """Segments and models. The caller has the store's turn."""
    for name in names:
        if name.startswith("models/") and (store.path / name).exists():
            Sweeper(store).discard(store.path / name)
    if names:
        segments = [name for name in names if name.startswith("segments/")]
        faulty = [name for name in store.latest("faulty") or () if name not in names]
        store.commit({"retired": segments, "faulty": faulty})
