"""Search a store."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event, RLock
from typing import TYPE_CHECKING, Any, TypeVar

from shotseek.api.arrays import Arrays
from shotseek.api.collecting import Collection
from shotseek.api.overviews import Overviews
from shotseek.api.saved_concepts import SavedConcepts
from shotseek.pipeline.collecting.results import Collections
from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.common.options import takes_options
from shotseek.pipeline.common.paths import PathLike, absolute, listed
from shotseek.pipeline.common.reports import SourceStatus, Status
from shotseek.pipeline.common.results import (
    Concepts,
    Export,
    Hit,
    ModelInfo,
    Results,
    Transcript,
    VideoInfo,
)
from shotseek.pipeline.exporting.formats import format_for
from shotseek.pipeline.exporting.request import ExportRequest
from shotseek.pipeline.exporting.stopping import go_on, stopped_by
from shotseek.pipeline.formats.trec import (
    RUN_LENGTH,
)
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.run_request import RunRequest

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from shotseek.pipeline.exporting.video_files import VideoFiles
    from shotseek.pipeline.search.searcher import Searcher
    from shotseek.pipeline.search.shot_lookup import ShotLookup
    from shotseek.pipeline.store.generation import Generation
    from shotseek.pipeline.store.store import Store

Made = TypeVar("Made")


class OpenStore(Overviews):
    """A store that `open` has opened. Threads may share it.

    All its calls see the generation that the first one saw, so open it again for a newer one. That
    generation stays on disk until this is closed, or nothing refers to it.

    Args:
        path: The store's folder.
        weights: A folder of weights, with a subfolder for each backbone.
        device: Where the networks run: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        one_off: As for `open`.
    """

    def __init__(
        self, path: PathLike, weights: PathLike | None, device: str, one_off: bool = False
    ) -> None:
        from shotseek.pipeline.store.store import Store

        self._path, self._weights, self._device = absolute(path), weights, device
        self._one_off = one_off
        self._parts: dict[str, Any] = {"store": Store(self._path)}
        self._lock = RLock()  # over those, and over the store's place in its log

    def close(self) -> None:
        """Let go of the generation. A later search starts afresh, on the latest one."""
        with self._lock:
            parts, self._parts = self._parts, {}
        if generation := parts.get("generation"):
            generation.pin.close()

    def __enter__(self) -> "OpenStore":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _once(self, name: str, make: Callable[[], Made]) -> Made:
        with self._lock:
            if name not in self._parts:
                self._parts[name] = make()
            return self._parts[name]

    @property
    def _store(self) -> "Store":
        from shotseek.pipeline.store.store import Store

        return self._once("store", lambda: Store(self._path))

    @property
    def _generation(self) -> "Generation":
        from shotseek.pipeline.store.generation import current_generation

        return self._once("generation", lambda: current_generation(self._store))

    @property
    def _shots(self) -> "ShotLookup":
        from shotseek.pipeline.search.shot_lookup import ShotLookup

        return self._once("shots", lambda: ShotLookup(self._generation))

    @property
    def _video_files(self) -> "VideoFiles":
        from shotseek.pipeline.exporting.video_files import VideoFiles

        return self._once("video_files", lambda: VideoFiles(self._shots))

    @property
    def _searcher(self) -> "Searcher":
        from shotseek.pipeline.exporting.thumbnails import thumbnail
        from shotseek.pipeline.search.searcher import Searcher

        def make() -> Searcher:
            remembered = (self._store.latest("settings") or {}).get("weights")
            weights = weights_folder(self._weights, remembered)
            machine = Machine(weights, self._device, one_off=self._one_off)
            files = self._video_files

            def picture_at(hit: Hit, at: float | None) -> bytes:
                return thumbnail(files, hit, at, go_on)

            return Searcher(self._generation, machine, self._shots, picture_at)

        return self._once("searcher", make)

    @property
    @as_shotseek_errors()
    def generation(self) -> int:
        """The number of the generation that this sees."""
        return self._generation.number

    @as_shotseek_errors()
    def is_latest(self) -> bool:
        """False once a newer generation is published, or the store is deleted or made anew."""
        with self._lock:
            if not self._generation.folder.exists():  # which its pin rules out in the same store
                return False
            return self.generation == self._store.latest("generation")["number"]

    @as_shotseek_errors()
    def status(self) -> Status:
        """Say what the store's latest generation holds."""
        from shotseek.pipeline.indexing.status import store_status
        from shotseek.pipeline.store.store import Store

        return store_status(Store(self._path))

    @as_shotseek_errors()
    def sources(self) -> list[SourceStatus]:
        """List the folders, drives and addresses of its videos, and say which are connected."""
        from shotseek.pipeline.sources.drives import look_at

        return look_at(self._generation.manifest.origin.sources)

    @takes_options(SearchRequest)
    @as_shotseek_errors()
    def search(
        self, query: str = "", k: int = 10, *, stop: Event | None = None, **options: Any
    ) -> Results:
        """Find the shots that fit a query best, as in `search("a dog on a beach", k=5)`.

        Examples in `like` or `picture` are searched for alone, or beside the query. `like` and
        `unlike` take hits too, `picture` may be a file's content, and `models` may map names to
        weights. `vector` may be an array, and `fuse` an array, a mapping from shots to scores, or
        hits. Where an option takes several values, one will do.

        Args:
            stop: If another thread sets it, a second look gives up.
        """
        request = SearchRequest.of(query=query, k=k, **options)
        return self._searcher.search(request, stop)

    @as_shotseek_errors()
    def shot(self, id: Hit | str) -> Hit:
        """Look up a shot, or what a hit means now. `NotFoundError` says that it is gone.

        A hit may be of any generation or store, and its times may be changed. It is found by its
        `key` and times, and keeps its scores. A shot that is found by its id has a score of 0.

        Args:
            id: A shot's id, a hit, or a hit's `reference`.
        """
        from shotseek.pipeline.exporting.resolving import resolve

        return resolve(self._video_files, id)

    @as_shotseek_errors()
    def shots(self, video: str | None = None) -> list[Hit]:
        """List the shots of each video in time order, with a score of 0.

        Args:
            video: Only those of the video with this id or path.
        """
        order = self._shots.order
        rows = order.rows if video is None else order.of_video(self._shots.video_number(video))
        return [self._shots.hit(row) for row in rows.tolist()]

    @as_shotseek_errors()
    def transcript(self, video: str) -> Transcript:
        """Give all that is said and written in a video, as far as the store knows it.

        Args:
            video: Its id or path.
        """
        from shotseek.pipeline.search.transcripts import transcript

        return transcript(self._shots, video)

    @as_shotseek_errors()
    def whole(self, video: str) -> Hit:
        """Give a hit that spans a whole video. Exported as `srt` or `text`, it is a transcript.

        Args:
            video: Its id or path.
        """
        first, *_ = shots = self.shots(video)
        if first.start is None:
            return first
        return self.shot(replace(first, start=0.0, end=max(hit.end or 0 for hit in shots)))

    @as_shotseek_errors()
    def neighbours(self, id: Hit | str, count: int = 5) -> list[Hit]:
        """List a shot with those around it in its video, in time order.

        Args:
            id: A shot's id, a hit, or a hit's `reference`.
            count: How many to list on either side, at most.
        """
        return self._shots.neighbours(self.shot(id).shot, count)

    @as_shotseek_errors()
    def file(self, id: Hit | str) -> Path:
        """Find a shot's video. `NotFoundError` says that it is offline, or has changed.

        Args:
            id: A shot's id, a hit, or a hit's `reference`.
        """
        return self._video_files.file(self.shot(id))

    @as_shotseek_errors()
    def thumbnail(
        self, id: Hit | str, at: float | None = None, *, stop: Event | None = None
    ) -> bytes:
        """Give a JPEG of a shot. `NotFoundError` says that an imported shot has none.

        It shows the second `at`, or else a hit's `part` or its changed times. Those are read from
        the source and cached. With none of them, or with the source offline, it is the shot's own
        picture, from the store.

        Args:
            id: A shot's id, a hit, or a hit's `reference`.
            at: A time in the video, in seconds.
            stop: If another thread sets it, the work ends with an error.
        """
        from shotseek.pipeline.exporting.thumbnails import thumbnail

        return thumbnail(self._video_files, self.shot(id), at, stopped_by(stop))

    @as_shotseek_errors()
    def videos(
        self, prefix: str = "", limit: int = 20, *, folders: str | Sequence[str] = ()
    ) -> list[VideoInfo]:
        """List the store's videos.

        Args:
            prefix: Only those whose id, path or title holds each word of this, with any letter case
                and accents. Those in which a part or a word starts so come first.
            limit: How many to list at most.
            folders: Only those in one of these folders.
        """
        return self._shots.videos(prefix, limit, listed(folders))

    @as_shotseek_errors()
    def folders(self) -> list[str]:
        """List every folder under the source that has a video in it or below it."""
        return self._shots.folders()

    @as_shotseek_errors()
    def models(self) -> list[ModelInfo]:
        """List the models that the store can search with."""
        from shotseek.pipeline.search.models import describe_models

        return list(self._once("models", lambda: describe_models(self._generation)))

    @as_shotseek_errors()
    def suggest(self, text: str, limit: int = 10, models: str | Sequence[str] = ()) -> list[str]:
        """List the names of the concepts that complete a text, or that hold it.

        Args:
            text: What the user has typed.
            limit: How many to list at most.
            models: Only the concepts of these models. By default those of the default models.
        """
        from shotseek.pipeline.search.listing import suggest_concepts

        return suggest_concepts(self._searcher, text, limit, listed(models))

    @as_shotseek_errors()
    def preview(self, id: Hit | str, *, stop: Event | None = None) -> Path:
        """Give the path of a small H.264 MP4 of a shot, which is kept in the cache folder.

        `NotFoundError` says that its video is gone.

        Args:
            id: A shot's id, a hit, or a hit's `reference`.
            stop: If another thread sets it, the work ends with an error.
        """
        from shotseek.pipeline.exporting.previews import preview

        return preview(self._video_files, self.shot(id), stopped_by(stop))

    @as_shotseek_errors()
    def picks(self, file: PathLike) -> list[Hit]:
        """Read the shots in saved JSON, an exported table or run, or a file of ids.

        Changed times are kept. So are further columns, which a hit that has any holds in `columns`.

        Args:
            file: Its path, or "-" for standard input.
        """
        from shotseek.pipeline.exporting.picks import resolve_picks

        return resolve_picks(None if file == "-" else absolute(file), self._video_files)

    @as_shotseek_errors()
    def collections(self) -> Collections:
        """List the store's collections, which are named lists of shots that its users share."""
        from shotseek.pipeline.collecting.files import CollectionFiles

        return CollectionFiles(self._path).listing()

    def collection(self, name: str, *, by: str | None = None) -> Collection:
        """Give a collection to read or change, as in `collection("Dogs").add(hits)`.

        Args:
            name: Its name, in any letter case, or its id. `add` makes one that is not there yet.
            by: Who makes the changes, which tells whose `undo` takes back. By default this user.
        """
        return Collection(self._path, lambda: self._video_files, name, by)

    @takes_options(ExportRequest)
    @as_shotseek_errors()
    def export(
        self,
        shots: Hit | str | Iterable[Hit | str],
        out: PathLike,
        format: str | None = None,
        *,
        stop: Event | None = None,
        on_progress: Callable[[float], None] | None = None,
        **options: Any,
    ) -> Export:
        """Write shots to a file, or as clips to a folder, as in `export(hits, "cut.otio")`.

        Args:
            shots: Hits, shots' ids or references, or one of those. The results of a search
                also give a timeline their query, as its markers.
            out: The path to write, or "-" for standard output.
            format: fcpxml, xmeml, edl, otio, reel, clips, sheet, csv, json, trec, srt, vtt or text.
                By default `out` tells.
            stop: If another thread sets it, cutting ends with an error and leaves no file.
            on_progress: It is given the share of a reel or of clips that is done, from 0 to 1.
        """
        from shotseek.pipeline.exporting.export import export

        picks = [shots] if isinstance(shots, Hit | str) else shots
        path = None if out == "-" else absolute(out)
        how = format_for(path, format), ExportRequest.of(**options)
        return export(self._video_files, picks, path, *how, stopped_by(stop), on_progress)

    @takes_options(RunRequest)
    @as_shotseek_errors()
    def run(self, topics: PathLike, k: int = RUN_LENGTH, **options: Any) -> str:
        """Answer a file of topics, and return the text of the run."""
        from shotseek.pipeline.search.runs import run_text

        request = RunRequest.of(topics=topics, k=k, **options)
        return run_text(self._searcher, request)

    @as_shotseek_errors()
    def concepts(
        self,
        names: str | Sequence[str] = (),
        k: int = 3,
        *,
        models: str | Sequence[str] = (),
        phrases: bool = False,
        offset: int = 0,
        limit: int | None = None,
    ) -> Concepts:
        """List the models' concepts, each with its best shots.

        Args:
            names: Only the concepts that hold one of these words. By default all.
            k: How many shots to list for each.
            models: Only the concepts of these models. By default those of the default models.
            phrases: Whether to leave single words out.
            offset: How many concepts to pass over.
            limit: How many of the rest to list at most.
        """
        from shotseek.pipeline.search.listing import list_concepts

        return list_concepts(
            self._searcher, listed(names), k, listed(models), phrases, offset, limit
        )

    def saved_concepts(self) -> SavedConcepts:
        """Give the searches that users have saved under names, to list, add to or delete from."""
        return SavedConcepts(self._path, lambda: self._shots)

    @as_shotseek_errors()
    def arrays(self) -> Arrays:
        """Give the shot table, embeddings, query vectors and concept matrix, as arrays."""
        return Arrays(self._searcher)

    @as_shotseek_errors()
    def features(self, backbone: str, shot: str) -> "NDArray":
        """Give a shot's stored features: a float16 row for each sampled frame or clip.

        Args:
            backbone: The backbone's name, or the name that features were imported under.
            shot: The shot's id.
        """
        from shotseek.pipeline.store.features import stored_features

        id_ = self.shot(shot).shot
        return stored_features(self._generation.store, self._generation.shots, backbone, id_)


@as_shotseek_errors()
def open(
    store: PathLike, *, weights: PathLike | None = None, device: str = "auto", one_off: bool = False
) -> OpenStore:
    """Open a store for searching, as in `open("store").search("a dog on a beach")`.

    Args:
        store: The store's folder.
        weights: A folder of weights, with a subfolder for each backbone.
        device: Where the networks run: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        one_off: Pass True if you will search only a few times. A zero-shot search then starts
            seconds sooner, since it reads sentences without torch, on the CPU unless `device` names
            a GPU.
    """
    return OpenStore(store, weights, device, one_off)
