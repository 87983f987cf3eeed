"""Where takes begin: at cuts, in the middle of dissolves, and after black."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.detection.blends import REACHES, blended_frames
from shotseek.extractors.detection.cuts import FAR_SECONDS, hard_cuts, slide_changes
from shotseek.extractors.detection.glances import Glance
from shotseek.extractors.detection.stretch import Stretch

SHORTEST_SECONDS = 0.3  # of a take, and of a gap
LONGEST_BLEND_SECONDS = 6
BLACK_LEVEL, BLACK_RANGE = 32, 8
JUDGED_AT_ONCE = 256  # frames
MARGIN_FRAMES = 3 * max(REACHES) // 2


def marked(glances: Iterable[Glance]) -> Iterator[tuple[Glance, bool]]:
    """Each glance, and whether a take begins with it. Those of a gap belong to no take."""
    began, is_due = 0.0, True
    for glance, is_cut in _with_cuts(_judged(glances)):
        if glance.is_gap:
            is_due = True
            yield glance, False
        elif is_due or (is_cut and glance.time - began >= SHORTEST_SECONDS):
            began, is_due = glance.time, False
            yield glance, True
        else:
            yield glance, False


def _with_cuts(glances: Iterable[Glance]) -> Iterator[tuple[Glance, bool]]:
    """A blend is cut once, unless it leads from or to a gap or an end of the video."""
    blend: list[Glance] = []
    follows_picture = False
    for glance in glances:
        is_blended = glance.is_blended and not glance.is_gap
        if blend and (not is_blended or glance.time - blend[0].time > LONGEST_BLEND_SECONDS):
            is_between = follows_picture and not glance.is_gap
            middle = blend[len(blend) // 2] if is_between else None
            cut = next((each for each in blend if each.is_cut), middle)
            yield from ((each, each is cut) for each in blend)
            blend = []
        if is_blended:
            blend.append(glance)
        else:
            follows_picture = not glance.is_gap
            yield glance, glance.is_cut
    yield from ((each, False) for each in blend)


def _judged(glances: Iterable[Glance]) -> Iterator[Glance]:
    """With their marks set, a stretch at a time. Each stretch has a margin on either side."""
    held: list[Glance] = []
    start = 0  # those before it are the margin
    for glance in itertools.chain(glances, [None]):
        stop = len(held)
        if glance:
            held.append(glance)
            stop = start + JUDGED_AT_ONCE
            if len(held) <= stop + MARGIN_FRAMES or glance.time - held[stop].time <= FAR_SECONDS:
                continue
        _judge(held, range(start, stop))
        yield from held[start:stop]
        if glance:
            needed_from = held[stop].time - FAR_SECONDS
            recent = sum(each.end >= needed_from for each in held[:stop])
            start = max(MARGIN_FRAMES, recent)
            del held[: stop - start]


def _judge(glances: list[Glance], frames: range) -> None:
    stretch = Stretch(glances)
    brightest = stretch.grey.max(axis=(1, 2))
    is_black = (brightest <= BLACK_LEVEL) & (
        brightest - stretch.grey.min(axis=(1, 2)) <= BLACK_RANGE
    )
    is_gap = is_black & ~_in_short_run(stretch, is_black)
    is_blended = blended_frames(stretch)
    is_cut = np.zeros(len(stretch), bool)
    is_cut[[*hard_cuts(stretch), *slide_changes(stretch)]] = True
    # A fade out and in is one change, and so is a cut with the fade that follows it.
    is_steady = ~(is_blended | is_gap | is_cut)
    is_changing = ~is_steady | _in_short_run(stretch, is_steady)
    runs = np.cumsum(~is_changing)
    is_blended = is_changing & np.isin(runs, runs[is_blended])
    for at in frames:
        glance = glances[at]
        glance.is_gap, glance.is_blended = is_gap[at], is_blended[at]
        near = slice(*stretch.around(at, SHORTEST_SECONDS))
        glance.is_cut = is_cut[at] and not is_gap[near].any()
        if glance.look:
            glance.look.is_blended = glance.is_blended


def _in_short_run(stretch: Stretch, marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether each frame's run of equal marks is shorter than a take can be."""
    starts = np.flatnonzero(np.diff(marks, prepend=~marks[0]))
    seconds = np.diff(stretch.times[starts], append=stretch.ends[-1])
    return np.repeat(seconds < SHORTEST_SECONDS, np.diff(starts, append=len(marks)))
