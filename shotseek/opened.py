"""Search a store."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from threading import Event, RLock
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, get_args

from pipeline.choices import Mode, check_choice
from pipeline.errors import InputError, as_shotseek_errors
from pipeline.exporting.formats import ExportFormat, format_for
from pipeline.exporting.stopping import stopped_by
from pipeline.machine import Machine, weights_folder
from pipeline.paths import PathLike, absolute, listed
from pipeline.reports import Status
from pipeline.search.presets import preset_named
from pipeline.search.results import Concepts, Export, Hit, ModelInfo, Results, VideoInfo
from pipeline.search.submission import (
    Novelty,
    RunAttributes,
    RunClass,
    Task,
    TrainingType,
    submission_xml,
)
from pipeline.search.trec import (
    RUN_LENGTH,
    Answer,
    RunFormat,
    read_topics,
    run_lines,
    run_shot,
    with_manual_queries,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pipeline.exporting.sources import Sources
    from pipeline.search.searcher import Searcher
    from pipeline.search.shots import Shots
    from pipeline.store.generation import Generation
    from pipeline.store.store import Store

Made = TypeVar("Made")


class XmlOptions(TypedDict, total=False):
    """What NIST's XML says about a run."""

    training_type: TrainingType
    run_class: RunClass
    task: Task
    novelty: Novelty
    pid: str
    priority: int
    desc: str
    year: int


def _check_run(format: RunFormat, k: int, tag: str) -> None:
    check_choice("format", format, get_args(RunFormat))
    if format == "xml" and k > RUN_LENGTH:
        raise InputError(f"NIST's XML holds at most {RUN_LENGTH:,} shots a topic, not {k:,}.")
    if not tag:
        raise InputError("A run's tag cannot be empty.")


def _run_attributes(given: XmlOptions, tag: str, manual: bool, preset: str | None) -> RunAttributes:
    if manual and given.get("run_class") == "F":
        raise InputError("A run with manual queries is of class M, not F.")
    defaults: XmlOptions = {"pid": tag, "run_class": "M" if manual else "F"}
    if preset:
        chosen = preset_named(preset)
        defaults |= {"priority": chosen.number, "novelty": "N" if chosen.novelty else "C"}
    return RunAttributes(**defaults | given)


class OpenStore:
    """All its calls see the generation that the first one saw. Open again for a newer one.

    That generation stays on disk until this is closed, or nothing refers to it.
    Threads may share it.
    """

    def __init__(
        self, path: PathLike, weights: PathLike | None, device: str, one_off: bool = False
    ) -> None:
        from pipeline.store.store import Store

        self._path, self._weights, self._device = absolute(path), weights, device
        self._one_off = one_off
        self._parts: dict[str, Any] = {"store": Store(self._path)}
        self._lock = RLock()  # over those, and over the store's place in its log

    def close(self) -> None:
        """A later search starts afresh, on the latest generation."""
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
        from pipeline.store.store import Store

        return self._once("store", lambda: Store(self._path))

    @property
    def _generation(self) -> "Generation":
        from pipeline.store.generation import current_generation

        return self._once("generation", lambda: current_generation(self._store))

    @property
    def _shots(self) -> "Shots":
        from pipeline.search.shots import Shots

        return self._once("shots", lambda: Shots(self._generation))

    @property
    def _sources(self) -> "Sources":
        from pipeline.exporting.sources import Sources

        return self._once("sources", lambda: Sources(self._shots))

    @property
    def _searcher(self) -> "Searcher":
        from pipeline.search.searcher import Searcher

        def make() -> Searcher:
            remembered = (self._store.latest("settings") or {}).get("weights")
            weights = weights_folder(self._weights, remembered)
            machine = Machine(weights, self._device, one_off=self._one_off)
            return Searcher(self._generation, machine, self._shots)

        return self._once("searcher", make)

    @property
    @as_shotseek_errors()
    def generation(self) -> int:
        """The number of the one that this sees."""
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
        """Of the latest generation."""
        from pipeline.status import store_status
        from pipeline.store.store import Store

        return store_status(Store(self._path))

    @as_shotseek_errors()
    def search(
        self,
        query: str = "",
        k: int = 10,
        *,
        mode: Mode | None = None,
        models: str | Sequence[str] | Mapping[str, float] = (),
        theta: float | None = None,
        preset: str | None = None,
        folders: PathLike | Sequence[PathLike] = (),
        exact: bool = False,
        videos: str | Sequence[str] = (),
        like: str | None = None,
        picture: PathLike | bytes | None = None,
        then: str | None = None,
        within: float = 10.0,
        per_video: int | None = None,
        add: str | Sequence[str] = (),
        drop: str | Sequence[str] = (),
        negate: str | Sequence[str] = (),
        offset: int = 0,
    ) -> Results:
        """The best `k` shots after `offset`. What is not given is the store's or a model's default.

        `models` may map names to weights. A shot's id in `like`, or a `picture`, is searched for
        alone or beside the query. `then` is a query for a shot that starts `within` some seconds
        after the first ends. `per_video` groups the hits by video, and keeps so many of each.
        `add`, `drop` and `negate` rewrite the query with the names of concepts.
        """
        from pipeline.search.editing import Edits
        from pipeline.search.request import Refinement, System

        named = models if isinstance(models, Mapping) else listed(models)
        system = System(named, mode, theta, preset, exact)
        refined = Refinement(
            like=like,
            picture=picture if picture is None or isinstance(picture, bytes) else absolute(picture),
            edits=Edits(listed(add), listed(drop), listed(negate)),
            then=then,
            within=within,
            videos=listed(videos),
            per_video=per_video,
            offset=offset,
        )
        return self._searcher.search(query, k, system, listed(folders), refined)

    @as_shotseek_errors()
    def shot(self, id: Hit | str) -> Hit:
        """The shot with this id, with a score of 0, or what a hit or its `reference` means now.

        A hit may be of any generation or store, and its times may be changed. It is found by its
        `key` and times, and keeps its scores. `NotFoundError` says that its footage is gone.
        The calls below that take a shot take all three forms too.
        """
        from pipeline.exporting.resolving import resolve

        return resolve(self._sources, id)

    @as_shotseek_errors()
    def neighbours(self, id: Hit | str, count: int = 5) -> list[Hit]:
        """The shot with up to `count` of its video on either side, in time order."""
        return self._shots.neighbours(self.shot(id).shot, count)

    @as_shotseek_errors()
    def file(self, id: Hit | str) -> Path:
        """The shot's video. `NotFoundError` if that is offline, or has changed since indexing."""
        return self._sources.file(self.shot(id))

    @as_shotseek_errors()
    def thumbnail(
        self, id: Hit | str, at: float | None = None, *, stop: Event | None = None
    ) -> bytes:
        """A JPEG. `NotFoundError` also for an imported shot that has none.

        It shows the second `at` of the video, or else a hit's `part` or changed times. Those are
        read from the source and cached. With none of them, or with the source offline, it is the
        shot's own, from the store. `stop` is as for `export`.
        """
        from pipeline.exporting.thumbnails import thumbnail

        return thumbnail(self._sources, self.shot(id), at, stopped_by(stop))

    @as_shotseek_errors()
    def videos(self, prefix: str = "", limit: int = 20) -> list[VideoInfo]:
        """Those in which a part of the id, or a word of the title, starts so, in any case."""
        return self._shots.videos(prefix, limit)

    @as_shotseek_errors()
    def folders(self) -> list[str]:
        """Every folder under the source that has a video in it or below it."""
        return self._shots.folders()

    @as_shotseek_errors()
    def models(self) -> list[ModelInfo]:
        from pipeline.search.models import describe_models

        return list(self._once("models", lambda: describe_models(self._generation)))

    @as_shotseek_errors()
    def suggest(self, text: str, limit: int = 10, models: str | Sequence[str] = ()) -> list[str]:
        """The names of concepts that complete the text, or that hold it."""
        from pipeline.search.listing import suggest_concepts

        return suggest_concepts(self._searcher, text, limit, listed(models))

    @as_shotseek_errors()
    def preview(self, id: Hit | str, *, stop: Event | None = None) -> Path:
        """A small H.264 MP4 of the shot, from a cache. `NotFoundError` if its video is gone."""
        from pipeline.exporting.previews import preview

        return preview(self._sources, self.shot(id), stopped_by(stop))

    @as_shotseek_errors()
    def picks(self, file: PathLike) -> list[Hit]:
        """The shots in saved JSON, an exported table or run, or a file with an id a line.

        The name "-" stands for standard input. Changed times are kept, and so are further columns,
        which a hit that has any holds in `columns`.
        """
        from pipeline.exporting.picks import read_picks

        return read_picks(None if file == "-" else absolute(file), self._sources)

    @as_shotseek_errors()
    def export(
        self,
        shots: Hit | str | Iterable[Hit | str],
        out: PathLike,
        format: ExportFormat | None = None,
        *,
        topic: str = "1",
        tag: str = "shotseek",
        overwrite: bool = False,
        stop: Event | None = None,
    ) -> Export:
        """Write hits or shots' ids to a file, or as clips to a folder. The name tells the format.

        `topic` and `tag` are a TREC run's first and last columns. The name "-" stands for standard
        output. If another thread sets `stop`, cutting ends with an error and leaves no file.
        """
        from pipeline.exporting.export import export

        picks = [shots] if isinstance(shots, Hit | str) else shots
        path = None if out == "-" else absolute(out)
        format = format_for(path, format)
        return export(self._sources, picks, path, format, topic, tag, overwrite, stopped_by(stop))

    @as_shotseek_errors()
    def run(
        self,
        topics: PathLike,
        k: int = RUN_LENGTH,
        *,
        mode: Mode | None = None,
        models: str | Sequence[str] | Mapping[str, float] = (),
        theta: float | None = None,
        preset: str | None = None,
        folders: PathLike | Sequence[PathLike] = (),
        exact: bool = False,
        tag: str = "shotseek",
        format: RunFormat = "trec",
        manual: PathLike | None = None,
        **attributes: Unpack[XmlOptions],
    ) -> str:
        """The text of a run that answers a topics file, or `manual`'s rewritings of its queries."""
        from pipeline.progress import Progress, log
        from pipeline.search.query import check_queries

        _check_run(format, k, tag)
        described = _run_attributes(attributes, tag, manual is not None, preset)
        queries = read_topics(absolute(topics))
        if manual is not None:
            queries = with_manual_queries(queries, absolute(manual))
        check_queries(queries)
        answers = []
        with Progress("Searching", len(queries), "topics") as progress:
            for topic, query in queries.items():
                started = time.perf_counter()
                results = self.search(
                    query,
                    k,
                    mode=mode,
                    models=models,
                    theta=theta,
                    preset=preset,
                    folders=folders,
                    exact=exact,
                )
                # Ties go as evaluators put them, so that XML, which has no scores, fares the same.
                hits = sorted(results, key=lambda h: (h.score, run_shot(h.shot)), reverse=True)
                answers.append(Answer(topic, hits, time.perf_counter() - started))
                for note in results.notes:
                    log.info("Topic %s: %s", topic, note)
                progress.advance()
        if format == "xml":
            return submission_xml(answers, described)
        return "".join(line for each in answers for line in run_lines(each.topic, each.hits, tag))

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
        """The concepts that hold one of `names`, or all, each with its best `k` shots.

        `offset` passes over so many of them, and at most `limit` of the rest are listed.
        """
        from pipeline.search.listing import list_concepts

        return list_concepts(
            self._searcher, listed(names), k, listed(models), phrases, offset, limit
        )

    @as_shotseek_errors()
    def features(self, backbone: str, shot: str) -> "NDArray":
        """A shot's stored features: a float16 row for each sampled frame or clip."""
        from pipeline.features import stored_features

        id_ = self.shot(shot).shot
        return stored_features(self._generation.store, self._generation.shots, backbone, id_)


@as_shotseek_errors()
def open(
    store: PathLike, *, weights: PathLike | None = None, device: str = "auto", one_off: bool = False
) -> OpenStore:
    """Open a store for searching.

    `weights` is a folder with a subfolder for each backbone, and `device` is where the networks
    run: `auto`, `cpu`, `cuda` or `cuda:N`. Pass `one_off=True` if you will search only a few times:
    a zero-shot search then starts seconds sooner, since it reads sentences without torch, on the
    CPU unless `device` names a GPU.
    """
    return OpenStore(store, weights, device, one_off)
