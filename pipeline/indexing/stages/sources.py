"""Work out a run's sources from those that the store has and those that are named, and list them.

A source leaves a store only when it is dropped. One that is not at hand is *offline*.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.paths import source_place
from shotseek.pipeline.indexing.request import IndexRequest, ShotOptions
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.sources import drives
from shotseek.pipeline.sources.collection import check_mode
from shotseek.pipeline.sources.exclusions import Exclusions, remembered_form
from shotseek.pipeline.sources.files import Listing, absence, printable, walk
from shotseek.pipeline.sources.source import forget_listings, source_at
from shotseek.pipeline.store.generation import undamaged_generation
from shotseek.pipeline.store.origin import PREFIX_END, SourceRecord, prefix_of
from shotseek.pipeline.store.store import Store


class NoVideosYet(InputError):
    """There is nothing to index until a drive is connected or a folder is filled."""


def find_sources(store: Store | None, settings: Settings, request: ShotOptions) -> Listing | None:
    """None if there is no source. It writes nothing."""
    forget_listings()
    given = request if isinstance(request, IndexRequest) else IndexRequest(store=request.store)
    if not (settings.source or request.source or given.add_sources):
        return None
    sources = _Sources(store, settings)
    for name in given.drop_sources:
        sources.drop(name)
    if request.source:
        sources.name(request.source, given.allow_removal)
    elif given.allow_removal and sources.is_single and not given.add_sources:
        sources.name(sources.now[0].place, may_replace=True)
    for place in given.add_sources:
        sources.add(place)
    if not sources.now:
        raise InputError("A store needs a source: name another, or delete the store.")
    patterns = [remembered_form(each, sources.now) for each in given.exclude if each.strip()]
    listing = sources.listing(Exclusions(patterns if given.exclude else settings.exclude))
    check_mode(listing, request.shots or settings.shots)
    return listing


class _Sources:
    def __init__(self, store: Store | None, settings: Settings) -> None:
        self._generation = undamaged_generation(store) if store else None
        self._published = self._generation.manifest.origin.sources if self._generation else []
        # A damaged log may have lost the settings.
        self._before = [*map(self._recalled, settings.records)] or self._published
        self.now = list(self._before)
        self._vouched: set[str] = set()  # prefixes of those that the user says are where they are

    def _recalled(self, source: SourceRecord) -> SourceRecord:
        if not (old := next((s for s in self._published if s.prefix == source.prefix), None)):
            return source
        if source.place in (old.place, old.root):
            return replace(old, name=source.name, place=source.place)
        return replace(source, videos=old.videos)  # a run has moved it, but not yet published

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        """The published ones under each source, by its prefix."""
        paths: dict[str, list[str]] = {}
        for video in self._generation.videos if self._generation else ():
            if video.path:
                prefix = prefix_of(video.path, self._published)
                paths.setdefault(prefix, []).append(video.path.removeprefix(prefix))
        return paths

    @property
    def is_single(self) -> bool:
        """Whether the store has one source, and this run has so far neither added nor dropped."""
        return len(self._before) == len(self.now) == 1

    def _is_at(self, place: str, source: SourceRecord) -> bool:
        return drives.holds(place, source, self._paths.get(source.prefix, []))

    def _has_moved_to(self, place: str, source: SourceRecord) -> bool:
        return drives.has_moved_to(place, source, self._paths.get(source.prefix, []))

    def drop(self, given: str) -> None:
        named = [each for each in self.now if each.name == given.removesuffix("/").rstrip(":")]
        named = named or [each for each in self.now if each.place == source_place(given)]
        if len(named) != 1:
            known = ", ".join(f"{each.name} ({each.place})" for each in self.now)
            raise InputError(f"To drop a source, give the name of one of these: {known}.")
        self.now.remove(named[0])

    def name(self, place: str, may_replace: bool) -> None:
        """One source alone says where videos are now, as it did before a store could have more."""
        here = [each for each in self.now if each.place == place]
        if here:
            self._vouched |= {here[0].prefix} if may_replace and len(here) == 1 else set()
        elif self.is_single:
            self._move(self.now[0], place)
        elif source := next((each for each in self.now if self._has_moved_to(place, each)), None):
            self._move(source, place)
        elif source := next((each for each in self.now if self._is_at(place, each)), None):
            if not may_replace:
                raise InputError(
                    f"{place} may be an older or partial copy of {source.name}, so nothing was "
                    "removed: keep both with --add-source, or put it in that source's place with "
                    "--allow-removal."
                )
            self._move(source, place)
        else:
            self._new(place)

    def add(self, place: str) -> None:
        here = [each for each in self.now if _real(each.place) == _real(place)]
        with_it = [*self.now, SourceRecord.only("")]  # so that none counts as the only one
        if any(not self._is_swapped(each, walk(each), with_it) for each in here):
            return
        for source in (each for each in self.now if each not in here):
            if self._has_moved_to(place, source) and drives.trouble_with(source, with_it):
                return self._move(source, place)
        self._new(place)

    def _move(self, source: SourceRecord, place: str) -> None:
        self._check_apart(place, source)
        self.now[self.now.index(source)] = replace(source, place=place)
        self._vouched.add(source.prefix)

    def _new(self, place: str) -> None:
        self._check_apart(place)
        taken = {each.name.casefold() for each in (*self._before, *self._published, *self.now)}
        name = next(each for each in _names_for(place) if each.casefold() not in taken)
        is_first = not (self._before or self.now)
        self.now.append(SourceRecord(name, place, "" if is_first else name + PREFIX_END, place))

    def _check_apart(self, place: str, but: SourceRecord | None = None) -> None:
        if nested := _nested(place, (each.place for each in self.now if each != but)):
            raise InputError(
                f"{nested[0]} lies within {nested[1]}, so its videos would be indexed twice: "
                "name only one of them, or drop the other with --drop-source."
            )

    def _is_swapped(self, source: SourceRecord, found: Listing, among: list[SourceRecord]) -> bool:
        """Whether its place has videos, but those of another drive."""
        mark = found.sources[0].mark
        if source.prefix in self._vouched or drives.is_in_place(source, mark, among):
            return False
        if not source.landmarks or not (found.names or found.passed_over):
            return False
        return not (self._is_at(source.place, source) or drives.holds_renamed(found.names, source))

    def _look(self, source: SourceRecord, exclusions: Exclusions) -> Listing:
        found = walk(source, exclusions)
        if self._is_swapped(source, found, max(self.now, self._before, key=len)):
            return Listing([source], offline={source.prefix: drives.OTHER})
        if not (found.names or found.offline or found.excluded) and source.videos:
            trouble = "holds no videos" if found.passed_over else drives.EMPTY
            return Listing([source], offline={source.prefix: trouble})
        return found

    def _found_elsewhere(self, source: SourceRecord, taken: set[str]) -> str | None:
        """Never within or around another source, whose own videos those are."""
        if not source.landmarks or source.prefix in self._vouched:
            return None
        others = (each.place for each in self.now if each.mark)  # two drives may swap places
        places = itertools.chain(others, drives.places_to_look(source))
        theirs = {*taken, *(each.place for each in self.now if each != source)}
        used = {*map(_real, taken)}
        free = (p for p in places if _real(p) not in used and not _nested(p, theirs))
        return next((place for place in free if self._has_moved_to(place, source)), None)

    def listing(self, exclusions: Exclusions) -> Listing:
        found = [self._look(source, exclusions) for source in self.now]
        taken = {each.sources[0].place for each in found if not each.offline}
        for number, source in enumerate(self.now):
            if found[number].offline and (place := self._found_elsewhere(source, taken)):
                found[number] = walk(replace(source, place=place), exclusions)
                taken.add(place)
        listing = Listing.joined(found)
        listing.exclusions = exclusions.patterns
        _pass_over_namesakes(listing, found)
        was = {each.prefix: each for each in self._before}
        for each in found:
            old = was.get((source := each.sources[0]).prefix)
            is_named = not old or (old.place != source.place)
            if is_named and (each.offline or (len(found) == 1 and not each.names)):
                is_empty = not each.offline or drives.EMPTY in each.offline.values()
                raise (NoVideosYet if is_empty and not old else InputError)(absence(each))
            if old and is_named:
                listing.moved.append((old, source))
        is_kept = any(s.videos for s in listing.sources if s.prefix in listing.offline)
        if not listing.names and (self.is_single or not is_kept):
            raise NoVideosYet(absence(found[0]))
        return listing


def _real(place: str) -> str:
    return source_at(place).real(place)


def _nested(place: str, others: Iterable[str]) -> tuple[str, str] | None:
    """The inner and the outer one, if it lies within one of the others or around one."""
    for other in others:
        for inner, outer in ((place, other), (other, place)):
            if inner.startswith(f"{outer}/") or _real(inner).startswith(f"{_real(outer)}/"):
                return inner, outer
    return None


def _pass_over_namesakes(listing: Listing, parts: list[Listing]) -> None:
    """A folder of the first source may be called `NAME:`, and would pass for that other source."""
    for part in parts if parts[1:] else ():
        for path, name in part.names.items():
            if (prefix := prefix_of(name, listing.sources)) != part.sources[0].prefix:
                del listing.names[path]
                listing.passed_over[prefix] = "is a folder with a source's name: rename it"


def _names_for(place: str) -> Iterator[str]:
    """Its own name, then with those of the folders above it, which may name its drive."""
    parts = PurePosixPath(printable(place)).parts[1:]
    words = [word for part in parts if (word := re.sub(r"[^\w.-]+", "-", part).strip("-."))]
    words = words or ["source"]
    yield from ("-".join(words[-count:]) for count in (1, 2))
    yield from (f"{words[-1]}-{number}" for number in itertools.count(2))
