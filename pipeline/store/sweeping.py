"""Delete what nobody can be using. The caller has the store's turn.

A reader holds a shared lock on its generation's seal. That keeps the generation, its models, and
every segment that was retired after it was published.
"""

import math
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shotseek.pipeline.common.errors import StoreDamaged
from shotseek.pipeline.store.generation import Manifest
from shotseek.pipeline.store.locks import take
from shotseek.pipeline.store.seals import SEAL
from shotseek.pipeline.store.store import Store

OUR_NAME = re.compile(r"(^|-)[0-9a-f]{16}$")  # a user may keep folders of their own here


class Sweeper:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.held_back = False  # something stayed only because a reader had it open
        self.met_reader = False  # whose generation keeps whatever is retired from now on

    def leftovers(self) -> None:
        """What killed writers left: drafts, and folders that were sealed but never committed."""
        if not (alone := self._store.shut_out_writers()):
            return
        with alone:
            for path in list((self._store.path / "tmp").iterdir()):
                self._delete(path)
            history = self._store.history
            known = {*history.published, *history.retired, *(s.path for s in history.written)}
            for name, folder in (*self._folders("segments/*/*"), *self._folders("generations/*")):
                if name not in known:
                    self.discard(folder)
            for _, column in self._folders("segments/*"):
                with suppress(OSError):
                    column.rmdir()  # only if it is empty

    def superseded(self, keep_generations: int) -> None:
        """Older generations, retired segments, and the models that no generation names."""
        history = self._store.history
        newest = list(history.published)[-keep_generations:]
        models = self._store.named_models()
        oldest_open = math.inf
        for name, folder in self._folders("generations/*"):
            if name not in history.published:
                continue
            if unused := take(folder / SEAL):
                with unused:
                    if name not in newest:
                        self.discard(folder)
                        continue
            else:
                oldest_open = min(oldest_open, history.published[name])
                self.met_reader = True
                self.held_back |= name not in newest
            with suppress(StoreDamaged):
                self._store.check(folder)
                models.update(Manifest.load(folder).models.values())
        for name, folder in self._folders("segments/*/*"):
            if history.retired.get(name, math.inf) < oldest_open:
                self.discard(folder)
            elif name in history.retired:
                self.held_back = True
        for _, folder in self._folders("models/*"):
            if folder.name not in models:
                self.discard(folder)

    def discard(self, folder: Path) -> None:
        """Renamed first, so that a kill leaves no half of a folder under its old name."""
        self._delete(folder.rename(self._store.unused_name()))

    def _delete(self, path: Path) -> None:
        if path.is_dir():
            # NFS keeps a file that is still open, such as a locked seal, until the next sweep.
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)  # macOS takes its own ._ files along with ours

    def _folders(self, pattern: str) -> Iterator[tuple[str, Path]]:
        for path in list(self._store.path.glob(pattern)):
            if path.is_dir() and OUR_NAME.search(path.name):
                yield path.relative_to(self._store.path).as_posix(), path
