"""Frame times as a viewer experiences them, from the stamps that a file carries."""

# A stamp this far behind the last starts a new recording; a nearer one is only out of order.
RESET_SECONDS = 0.5
SMALLEST_STEP = 1e-4


class Clock:
    """Counts from the first frame, only forwards, and runs on across a reset."""

    def __init__(self, longest_gap: float = float("inf")) -> None:
        self._longest_gap = longest_gap
        self._origin: float | None = None
        self._last = -SMALLEST_STEP
        self._expected = 0.0

    def time(self, stamp: float | None, duration: float) -> float:
        time = self._expected
        if stamp is not None:
            if self._origin is None or not (
                -RESET_SECONDS < stamp - self._origin - self._last <= self._longest_gap
            ):
                self._origin = stamp - self._expected
            time = max(stamp - self._origin, self._last + SMALLEST_STEP)
        self._last, self._expected = time, time + duration
        return time
