"""How far an export has come: on the terminal, and for a caller who asks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from shotseek.pipeline.common.progress import Progress

OnProgress = Callable[[float], None]  # given the share that is done


class Meter(Progress):
    def __init__(self, title: str, total: float, unit: str, tell: OnProgress | None) -> None:
        super().__init__(title, total, unit)
        self._whole, self._reached, self._tell = total, 0.0, tell

    def __enter__(self) -> Self:
        return self

    @contextmanager
    def part(self, amount: float) -> Iterator[OnProgress]:
        """The next `amount` of the work. If that is begun again, the meter does not go back."""
        before = self._reached

        def reached(share: float) -> None:
            if (done := before + share * amount) > self._reached:
                self.advance(done - self._reached)
                self._reached = done
                if self._tell:
                    self._tell(min(1.0, done / self._whole))

        yield reached
        reached(1)
