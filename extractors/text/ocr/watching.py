"""Follow lines of text through a video, running the networks only where something changed."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from shotseek.extractors.text.ocr.boxes import Box
from shotseek.extractors.text.ocr.edges import HELD_SECONDS, Edges, Print
from shotseek.extractors.text.ocr.lines import SURE, Line, letters, without_digits
from shotseek.extractors.text.ocr.networks import Networks, Spelling
from shotseek.extractors.text.ocr.scenes import Scenes
from shotseek.extractors.text.ocr.views import ZOOM, View

LEGIBLE = 0.7  # a spelling's confidence
SMALL_TEXT = 12  # a box lower than this is searched for again in the large picture
SPELLINGS_IN_DOUBT = 3
TICK_SECONDS = 1.4  # digits that change sooner are a clock or a counter


@dataclass(eq=False)
class Shown:
    """A line that is on screen now."""

    line: Line
    edges: Print
    spelt_at: float
    ticks: bool = False


def lines_in(views: Iterable[View], networks: Networks) -> Iterator[Line]:
    for size, run in itertools.groupby(views, key=lambda view: view.size):
        watcher = Watcher(networks, *size)
        for view in run:
            yield from watcher.see(view)
        yield from watcher.finish(view)


def boxes_in(view: View, top: int, bottom: int, known: list[Box], networks: Networks) -> list[Box]:
    """The lines between two rows, besides the `known`."""
    height = view.size[1]

    def find(zoom: int, top: int, bottom: int) -> list[Box]:
        found = networks.find(view.small if zoom == 1 else view.large, zoom, top, bottom)
        return [box for box in found if not any(_is_within(box, each) for each in known)]

    def is_cut(box: Box, top: int, bottom: int) -> bool:
        return (top > 0 and box.top < top) or (bottom < height and box.bottom > bottom)

    def rows_around(boxes: list[Box]) -> tuple[int, int]:
        top = min(box.top - box.height - SMALL_TEXT for box in boxes)
        bottom = max(box.bottom + box.height + SMALL_TEXT for box in boxes)
        return max(0, int(top)), min(height, int(bottom))

    boxes = find(1, top, bottom)
    if any(is_cut(box, top, bottom) for box in boxes):
        above, below = rows_around(boxes)
        top, bottom = min(top, above), max(bottom, below)
        boxes = [box for box in find(1, top, bottom) if not is_cut(box, top, bottom)]
    if small := [box for box in boxes if box.height < SMALL_TEXT < box.width]:
        top, bottom = rows_around(small)
        finer = [box for box in find(ZOOM, top, bottom) if not is_cut(box, top, bottom)]
        boxes = finer + [box for box in boxes if sum(map(box.share_in, finer)) < 0.3]
    return boxes


def _is_within(box: Box, other: Box) -> bool:
    """But for less than a letter at either end."""
    spill = max(other.left - box.left, box.right - other.right)
    return box.share_in(other) > 0.6 and spill < 0.5 * other.height


class Watcher:
    def __init__(self, networks: Networks, width: int, height: int) -> None:
        self._networks = networks
        self._height = height
        self._edges = Edges(width, height)
        self._scenes = Scenes()
        self._shown: list[Shown] = []
        self._ended: list[Line] = []
        self._searched_at = -math.inf

    def see(self, view: View) -> list[Line]:
        """The lines that have left the screen."""
        self._edges.update(view)
        self._scenes.update(view)
        for shown in list(self._shown):
            if self._remains(shown, view):
                shown.line.end = view.end
            else:
                self._shown.remove(shown)
                self._ended.append(shown.line)
                self._edges.forget(shown.line.box, view.time)
        for top, bottom in self._bands_to_search(view):
            self._search(view, top, bottom)
        ended, self._ended = self._ended, []
        return ended

    def finish(self, last: View) -> list[Line]:
        if not self._scenes.was_searched():  # too short for anything to hold still
            self._search(last, 0, self._height)
        return self._ended + [shown.line for shown in self._shown]

    def _bands_to_search(self, view: View) -> list[tuple[int, int]]:
        whole = [(0, self._height)]
        if self._scenes.is_due(view.time):
            return whole
        if view.time < self._searched_at + HELD_SECONDS:
            return []
        bands = self._edges.new_bands([shown.line.box for shown in self._shown])
        return whole if sum(end - top for top, end in bands) > 0.7 * self._height else bands

    def _remains(self, shown: Shown, view: View) -> bool:
        line, waited = shown.line, view.time - shown.spelt_at
        if shown.ticks and waited < 1:
            return True
        looks_the_same = self._edges.still_show(line.box, shown.edges)
        is_in_doubt = line.best.weakest < SURE and len(line.spellings) < SPELLINGS_IN_DOUBT
        if looks_the_same and not is_in_doubt:
            return True
        spelling = self._networks.spell(view.large, ZOOM, line.box)
        if not looks_the_same and self._has_ticked(shown, spelling, view):
            shown.ticks = True
        elif looks_the_same or (spelling.confidence >= LEGIBLE and line.could_be(spelling)):
            line.add(spelling)
        else:
            return False
        shown.edges, shown.spelt_at = self._edges.print_of(line.box), view.time
        return True

    def _has_ticked(self, shown: Shown, spelling: Spelling, view: View) -> bool:
        before, now = shown.line.best.text, spelling.text
        is_soon = shown.ticks or view.time - shown.line.start < TICK_SECONDS
        has_digits = all(any(map(str.isdigit, text)) for text in (before, now))
        has_changed = shown.ticks or letters(before) != letters(now)
        has_same_words = without_digits(before) == without_digits(now)
        return is_soon and has_digits and has_changed and has_same_words

    def _search(self, view: View, top: int, bottom: int) -> None:
        known = [shown.line.box for shown in self._shown]
        for box in boxes_in(view, top, bottom, known, self._networks):
            spelling = self._networks.spell(view.large, ZOOM, box)
            if spelling.confidence >= LEGIBLE:
                self._begin(box, spelling, view)
        self._edges.mark_seen(slice(top, bottom))
        self._searched_at = view.time
        if bottom - top == self._height:
            self._scenes.mark_searched(view.time)

    def _begin(self, box: Box, spelling: Spelling, view: View) -> None:
        since = self._edges.held_since(box)
        line = Line(box, view.time if since is None else since, view.end, since is not None)
        line.add(spelling)
        for shown in [each for each in self._shown if each.line.box.share_in(box) > 0.6]:
            # It was a part of this line, which is being typed or uncovered.
            self._shown.remove(shown)
            line.start = min(line.start, shown.line.start)
        self._shown.append(Shown(line, self._edges.print_of(box), view.time))
