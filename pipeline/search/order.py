"""A generation's shots by video and then by time, which their rows need not be."""

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.store.shot_table import ShotTable

# A moment is a video's number and then 32 bits: milliseconds, or this plus a shot's own number.
UNTIMED = 1 << 31


def _number(shot: str) -> int:
    digits = shot.rpartition("_")[2]
    return int(digits) if digits.isdecimal() and len(digits) < 10 else 0


def _milliseconds(seconds: NDArray) -> NDArray[np.int64]:
    return np.rint(np.nan_to_num(seconds * 1000).clip(0, UNTIMED - 1)).astype(np.int64)


class TimeOrder:
    """A place is a position in this order. Shots with no times go by the numbers in their ids."""

    def __init__(self, table: ShotTable) -> None:
        self._table = table
        ticks, untimed = _milliseconds(table.starts), np.flatnonzero(np.isnan(table.starts))
        ticks[untimed] = [UNTIMED + _number(table.ids[row]) for row in untimed.tolist()]
        moments = table.video_of.astype(np.int64) << 32 | ticks
        self.rows = np.argsort(moments, kind="stable")  # of each place
        self.places = np.empty_like(self.rows)  # of each row
        self.places[self.rows] = np.arange(len(table))
        self._moments = moments[self.rows]
        # Video v has the places from bounds[v] up to bounds[v + 1].
        self.bounds = np.searchsorted(self._moments, np.arange(len(table.videos) + 1) << 32)

    def of_video(self, video: int) -> NDArray[np.intp]:
        return self.rows[self.bounds[video] : self.bounds[video + 1]]

    def around(self, row: int, count: int) -> NDArray[np.intp]:
        video, place = self._table.video_of[row], int(self.places[row])
        first, stop = self.bounds[video : video + 2].tolist()
        return self.rows[max(first, place - count) : min(stop, place + count + 1)]

    def followers(self, within: float) -> NDArray[np.intp]:
        """For each place, how many of the next start at most `within` seconds after its shot ends.

        A shot with no times is followed by the next number alone.
        """
        ends = self._table.ends[self.rows]
        timed = self._moments >> 32 << 32 | _milliseconds(ends + within)
        reach = np.where(np.isnan(ends), self._moments + 1, np.maximum(timed, self._moments))
        return np.searchsorted(self._moments, reach, side="right") - np.arange(len(ends)) - 1
