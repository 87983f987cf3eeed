"""Arrays of numbers from users: a .npy file, its content, or anything that NumPy takes."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.paths import absolute
from shotseek.pipeline.formats.contents import named_content

if TYPE_CHECKING:
    from numpy.typing import NDArray

NPY_MAGIC = b"\x93NUMPY"
MOST_BYTES = 256_000_000  # a float64 for each of 32 million shots


def as_file_or_content(given: Any) -> Path | bytes | None:
    """A request holds an array as a .npy file's content, which cannot change under it."""
    if given is None or isinstance(given, bytes):
        return given
    if isinstance(given, str | os.PathLike):
        return absolute(given)
    import numpy as np

    try:
        np.save(content := io.BytesIO(), np.asarray(given, np.float64), allow_pickle=False)
    except (TypeError, ValueError, RuntimeError) as error:  # the last for a tensor with gradients
        raise InputError(f"Expected an array of numbers: {str(error).rstrip('.')}.") from None
    return content.getvalue()


def read_numbers(given: Path | bytes) -> "NDArray":
    """Nothing is unpickled, and a header's shape is not believed until the bytes are there."""
    import numpy as np
    from numpy.lib import format as npy

    name, given = named_content(given, "The array", MOST_BYTES)
    try:
        is_first = npy.read_magic(content := io.BytesIO(given)) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(content)
        if dtype.kind not in "fiub":
            raise TypeError
        values = np.frombuffer(given, dtype, offset=content.tell())
        return values.reshape(shape, order="F" if by_column else "C").astype(np.float64)
    except Exception:  # the header is Python's syntax, whose parsers have errors of their own
        raise InputError(f"{name} is not a whole .npy file of numbers.") from None
