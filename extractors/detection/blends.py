"""Dissolves and fades.

In one, each frame is a mix of two pictures whose edges are unrelated, and the mix has half their
detail. Movement changes a picture as much, but gives no mix and keeps the detail.
"""

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.detection.stretch import Stretch, widened

REACHES = (4, 6, 9, 13, 19, 27, 40, 60)  # frames, from a blend's middle to either end
MOST_FRAMES, MOST_SECONDS = 27, 1.5  # a reach may be either
LEAST_LEVELS = 4
LEAST_LIVE_SHARE = 0.04  # of the picture: in fewer cells, movement can pass for a blend
MOST_EDGE_CORRELATION, MOST_COLOUR_CORRELATION = 0.2, 0.6
MOST_STEP = 0.6  # of the whole change, from one frame to the next
BY_THE_MIDDLE, IN_THE_MIDDLE = (0.25, 0.75), (0.3, 0.78)  # shares of the change
MOST_ERROR, MOST_ERROR_AND_DETAIL = 0.6, 1.08
# In less of the picture, a blend must be so much more change than goes on there anyway.
SMALL_LIVE_SHARE, SMALL_RATIO = 0.12, 1.5
LEAST_EVENNESS = 0.35  # of the change over the picture: a thing that leaves changes only a part
FAINT = 0.3  # squared levels, so that a blank picture is like no other


def blended_frames(stretch: Stretch) -> NDArray[np.bool_]:
    count, live = len(stretch), stretch.live_cells()
    live = ~widened(~live)  # the edge of a bar never fades
    blended = np.zeros(count, bool)
    # Four cells to one, so that movement matters less.
    corners = [
        (..., slice(down, None, 2), slice(across, None, 2)) for down, across in np.ndindex(2, 2)
    ]
    colours = np.mean([stretch.coarse[each] for each in corners], axis=0)
    colours = colours[:, :, np.all([live[each] for each in corners], axis=0)]
    if live.mean() < LEAST_LIVE_SHARE or not colours.size:
        return blended
    # Less their means, since a change of exposure is as steady as any fade.
    colours = (colours - colours.mean(axis=2, keepdims=True)).reshape(count, -1)
    light = stretch.coarse.mean(axis=1)
    down = np.diff(light, axis=1)[:, live[1:] & live[:-1]]
    across = np.diff(light, axis=2)[:, live[:, 1:] & live[:, :-1]]
    colour_products, edge_products = map(_products, (colours, np.hstack([down, across])))
    is_small = live.mean() < SMALL_LIVE_SHARE
    for reach in REACHES:
        middles = np.arange(reach, count - reach)
        seconds = stretch.times[middles + reach] - stretch.times[middles]
        middles = middles[(reach <= MOST_FRAMES) | (seconds <= MOST_SECONDS)]
        for middle in middles[_is_blend(colour_products, edge_products, middles, reach)]:
            if is_small and not _stands_out(colour_products, middle, reach):
                continue
            change = np.abs(colours[middle + reach] - colours[middle - reach])
            if np.median(change) >= LEAST_EVENNESS * np.sqrt(np.square(change).mean()):
                blended[middle - reach // 2 : middle + reach // 2 + 1] = True
    return blended


def _products(rows: NDArray) -> NDArray:
    """The mean product of every two frames, from which all distances follow."""
    return rows @ rows.T / max(rows.shape[1], 1)


def _is_blend(colours: NDArray, edges: NDArray, middle: NDArray, reach: int) -> NDArray:
    first, last = middle - reach, middle + reach
    between = middle + np.array([[-1], [0], [1]]) * (reach // 2)
    frames = np.arange(len(colours))
    steps = _squared_distance(colours, frames[:-1], frames[1:])
    whole = _squared_distance(colours, first, last)
    is_gradual_change = (
        (whole >= LEAST_LEVELS**2)
        & (steps[first[:, None] + np.arange(2 * reach)].max(axis=1) <= MOST_STEP**2 * whole)
        & (_correlation(edges, first, last) <= MOST_EDGE_CORRELATION)
        & (_correlation(colours, first, last) <= MOST_COLOUR_CORRELATION)
    )
    detail = edges.diagonal() + FAINT
    kept_detail = 2 * detail[middle] / (detail[first] + detail[last])
    error = _mixing_error(colours, first, between, last)
    is_mix = (error <= MOST_ERROR) & (error + kept_detail <= MOST_ERROR_AND_DETAIL)
    return is_gradual_change & is_mix


def _stands_out(colours: NDArray, middle: int, reach: int) -> bool:
    """From what comes before and after. A speaker in a corner gives many mixes by chance."""
    offsets = np.arange(2 * reach, 2 * reach + MOST_FRAMES)
    others = np.concatenate([middle - offsets - reach, middle + offsets + reach])
    ends = (np.append(others, middle) + np.array([[-reach], [reach]])).clip(0, len(colours) - 1)
    *usual, whole = _squared_distance(colours, *ends)
    return whole >= SMALL_RATIO**2 * np.percentile(usual, 75)


def _squared_distance(products: NDArray, one: NDArray, other: NDArray) -> NDArray:
    return products[one, one] + products[other, other] - 2 * products[one, other]


def _correlation(products: NDArray, one: NDArray, other: NDArray) -> NDArray:
    spread = products.diagonal() + FAINT
    return products[one, other] / np.sqrt(spread[one] * spread[other])


def _mixing_error(colours: NDArray, first: NDArray, between: NDArray, last: NDArray) -> NDArray:
    """How far the frames between are from mixes of the ends, as a share of the whole change."""
    whole = _squared_distance(colours, first, last) + FAINT
    from_first = _squared_distance(colours, first, between) / whole
    shares = (1 + from_first - _squared_distance(colours, between, last) / whole) / 2
    error = np.sqrt((from_first - shares**2).mean(axis=0).clip(min=0))
    is_steady = _within(shares[1], *BY_THE_MIDDLE) & _within(shares[2] - shares[0], *IN_THE_MIDDLE)
    return np.where(is_steady, error, np.inf)


def _within(values: NDArray, least: float, most: float) -> NDArray:
    return (least <= values) & (values <= most)
