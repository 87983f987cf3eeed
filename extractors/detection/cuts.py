"""Hard cuts. Each test is relative, so that a small or dull picture fares as any other does."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.detection.stretch import Stretch, widened

FLASH_SECONDS = 0.3  # a picture that is back within this time was never cut away from
NEAR_SECONDS = 0.35
# A camera may take only a frame a second. So a change in a part of the picture is set against a
# longer time, and so is one that keeps its colours and some of its layout.
MOVED_UNLIKENESS, MOVED_COLOUR = 0.8, 0.3
FAR_SECONDS, LARGE_SHARE, LEAST_SHARE = 1.2, 0.15, 0.02
LEAST_STEP = 0.75  # levels, over the whole picture
REPEAT_SHARE = 0.1  # a step this much smaller is from a frame to its copy
LEAST_RATIO, SMALL_RATIO = 1.3, 2.5  # of a cut's step to the usual one; the second in a part
LEAST_UNLIKENESS, LEAST_PRODUCT = 0.12, 1.1  # the less sudden, the more unlike it has to be
CHANGED_SHARE = 0.4  # of the live cells

TILE = 16  # pixels of the small picture
QUIET_SHARE = 0.6  # of the tiles
LEAST_WORDS = 0.003  # of the pixels; a clock's digit is less
NEW_DETAIL = 0.4  # changed pixels, to those with an edge in the same tiles


def hard_cuts(stretch: Stretch) -> Iterator[int]:
    """The frames that begin a new picture."""
    differences = np.diff(stretch.coarse, axis=0, prepend=stretch.coarse[:1])
    steps = _root_mean_square(differences.reshape(len(stretch), -1))
    # Most frames end here. A video's first and last may be flashes, for all that can be told.
    is_sudden = steps[2:-1] >= np.minimum(steps[1:-2], steps[3:]) * LEAST_RATIO
    for at in (np.flatnonzero(is_sudden & (steps[2:-1] >= LEAST_STEP)) + 2).tolist():
        if _is_cut(stretch, steps, at):
            yield at


def _root_mean_square(rows: NDArray) -> NDArray:
    return np.sqrt(np.einsum("...i,...i", rows, rows) / rows.shape[-1])


def _usual_step(stretch: Stretch, steps: NDArray, at: int, seconds: float) -> float:
    """The second largest of the four nearest, so that one other cut or flash does no harm."""
    first, stop = stretch.around(at, seconds, least_frames=3)
    sides = steps[first + 1 : at][::-1], steps[at + 1 : stop]
    nearest = [step for side in sides for step in side[side > REPEAT_SHARE * steps[at]][:2]]
    if seconds == FAR_SECONDS and (first == 0) != (stop == len(stretch)):
        nearest *= 2  # at an end of the video one side must do for both
    return sorted([REPEAT_SHARE * steps[at]] * 2 + nearest)[-2]


def _is_cut(stretch: Stretch, steps: NDArray, at: int) -> bool:
    usual = _usual_step(stretch, steps, at, NEAR_SECONDS)
    if steps[at] < LEAST_RATIO * usual:
        return False
    live = stretch.live_cells(slice(*stretch.around(at, FAR_SECONDS)))
    difference = np.abs(stretch.coarse[at] - stretch.coarse[at - 1]).max(axis=0)
    changed = np.count_nonzero(difference > 0.15 * difference.max())
    if changed < max(LEAST_SHARE * live.size, CHANGED_SHARE * live.sum()) or not live.any():
        return False
    unlikeness = 1 - _correlation(*stretch.coarse[at - 1 : at + 1, :, live])
    new_colour = _root_mean_square((stretch.coarse[at] - stretch.coarse[at - 1]).mean(axis=(1, 2)))
    may_have_moved = unlikeness < MOVED_UNLIKENESS and new_colour < MOVED_COLOUR * steps[at]
    is_small = changed < LARGE_SHARE * live.size
    if may_have_moved or is_small:
        usual = _usual_step(stretch, steps, at, FAR_SECONDS)
    first, stop = stretch.around(at, FLASH_SECONDS)
    pictures = stretch.coarse[first:stop].reshape(stop - first, -1)
    before, after = pictures[: at - first], pictures[at - first :]
    ratio = min(_root_mean_square(after - each).min() for each in before) / usual
    return (
        ratio >= max(SMALL_RATIO if is_small else LEAST_RATIO, 0.5 * steps[at] / usual)
        and unlikeness >= LEAST_UNLIKENESS
        and ratio * unlikeness >= LEAST_PRODUCT
    )


def _correlation(first: NDArray, second: NDArray) -> float:
    """Near 1 if only the light has changed, and 0 for a blank picture."""
    first, second = (each - each.mean(axis=1, keepdims=True) for each in (first, second))
    spreads = (np.square(first).mean() + 0.25) * (np.square(second).mean() + 0.25)
    return float((first * second).mean() / np.sqrt(spreads))


def slide_changes(stretch: Stretch) -> Iterator[int]:
    """The frames at which fine detail is replaced, in a picture that stands still around them."""
    grey = stretch.grey
    levels = (np.ptp(grey, axis=(1, 2)) // 10).clip(4, 16)[:, None, None]
    earlier = np.concatenate([grey[:1], grey[:-1]])
    changed = _by_tile(np.maximum(grey, earlier) - np.minimum(grey, earlier) > levels)
    least, totals = LEAST_WORDS * grey[0].size, changed.sum(axis=(1, 2))
    for at in np.flatnonzero(totals[:-1] >= least).tolist():
        first, stop = stretch.around(at, FAR_SECONDS, least_frames=2)
        others = changed[first + 1 : stop].sum(axis=0) - changed[at]
        quiet = others <= 2 + changed[at] // 8
        if quiet.mean() < QUIET_SHARE:
            continue
        new = _apart_from(~quiet, changed[at] > 0)
        if (count := changed[at][new].sum()) >= least:
            slopes = np.gradient(grey[at - 1 : at + 1].astype(np.float32), axis=(1, 2))
            edges = _by_tile(np.hypot(*slopes) > levels[at] / 2)
            if count >= NEW_DETAIL * edges[:, new].sum(axis=1).min():
                yield at


def _apart_from(restless: NDArray[np.bool_], changed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The changed tiles that do not lead to a restless one, as a clock's hours to its seconds."""
    while (joined := changed & widened(restless)).any():
        restless, changed = joined, changed & ~joined
    return changed


def _by_tile(marks: NDArray[np.bool_]) -> NDArray:
    count, height, width = marks.shape
    rows = marks.view(np.uint8).reshape(count, height // TILE, TILE, width).sum(2, np.uint8)
    return rows.reshape(count, height // TILE, width // TILE, TILE).sum(3, np.int32)
