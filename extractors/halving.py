"""Work in smaller parts when the GPU runs out of memory."""

import logging
from collections.abc import Callable, Iterator
from typing import TypeVar

from shotseek.extractors.errors import ExtractorError

Result = TypeVar("Result")

# Only torch's own allocator raises OutOfMemoryError; CUDA and its libraries have these words.
OUT_OF_MEMORY = ("out of memory", "_ALLOC_FAILED", "_ALLOCATION_FAILED")


def is_out_of_memory(error: Exception) -> bool:
    import torch  # a model that runs without it need not wait for it

    return isinstance(error, torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(words in str(error) for words in OUT_OF_MEMORY)
    )


class Halving:
    """Remembers how many items, such as frames, the network called `name` can take at once."""

    def __init__(self, name: str, item: str) -> None:
        self._name, self._item = name, item
        self.most: int | None = None

    def parts(
        self, count: int, compute: Callable[[slice], Result]
    ) -> Iterator[tuple[slice, Result]]:
        """Cut `count` items into slices that fit, and give each with its result, in order."""
        start = 0
        while start < count:
            size = min(count - start, self.most or count)
            part = slice(start, start + size)
            try:
                result = compute(part)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                self._halve(size)
                continue  # leaving this block frees the tensors that the traceback holds
            yield part, result
            start += size

    def _halve(self, size: int) -> None:
        if size == 1:
            raise ExtractorError(
                f"The GPU has too little free memory to run {self._name} on one {self._item}: "
                "free some, or pass --device cpu."
            ) from None
        self.most = min(size // 2, self.most or size)  # another thread may have halved it too
        logging.getLogger("shotseek").warning(
            "Out of GPU memory: %s goes on with batches of %d.", self._name, self.most
        )
