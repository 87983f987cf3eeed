"""Gather the inputs of many videos into batches, and hand each video its features."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from numpy.typing import NDArray

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.frames import Pixels
from shotseek.extractors.output import Input, Output
from shotseek.extractors.shots import Unit

Batch = list[tuple[Output, Input]]


class Batches:
    """For one thread to use. `start` sets a batch going on one of so many `lanes`."""

    def __init__(
        self,
        backbones: Sequence[Backbone],
        sizes: Mapping[Unit, int],
        lanes: int,
        start: Callable[[Backbone, list[Pixels]], Future[NDArray]],
    ) -> None:
        self._sizes, self._lanes, self._start = sizes, lanes, start
        self._filling: dict[Backbone, Batch] = {backbone: [] for backbone in backbones}
        self._running: dict[Future[NDArray], tuple[Backbone, Batch]] = {}
        self._owed: Counter[object] = Counter()  # rows, by output

    @property
    def are_backed_up(self) -> bool:
        """Every lane is busy, and has its next batch."""
        return len(self._running) >= 2 * self._lanes

    def hold(self, output: object) -> bool:
        return output in self._owed

    def add(self, output: Output, item: Input) -> None:
        for backbone, batch in self._filling.items():
            if backbone.view == item.view and output.wants(backbone, item.shot):
                batch.append((output, item))
                self._owed[output] += 1
                if len(batch) >= self._sizes[backbone.unit]:
                    self._run(backbone)

    def flush(self) -> None:
        for backbone, batch in self._filling.items():
            if batch:
                self._run(backbone)

    def _run(self, backbone: Backbone) -> None:
        batch, self._filling[backbone] = self._filling[backbone], []
        pictures = [item.squares[backbone.framing] for _, item in batch]
        self._running[self._start(backbone, pictures)] = backbone, batch

    def wait(self) -> None:
        wait(self._running, return_when=FIRST_COMPLETED)

    def collect(self) -> None:
        for future in [future for future in self._running if future.done()]:
            backbone, batch = self._running.pop(future)
            for (output, item), row in zip(batch, future.result(), strict=True):
                output.spools[backbone.name].write(item.row, row)
            self._owed -= Counter(output for output, _ in batch)

    def close(self) -> None:
        wait([future for future in self._running if not future.cancel()])
