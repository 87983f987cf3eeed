"""The threads that scan. OpenMP's would wait for each other after every small step, and then spin
on the cores that the next scan needs.

Every call of FAISS's that could start OpenMP's threads is made in one of these, where it starts
none. On macOS they would crash beside torch's.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import faiss

Result = TypeVar("Result")

_starting = threading.Lock()


def cores() -> int:
    return faiss.omp_get_max_threads()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """For each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(cores(), "scan", faiss.omp_set_num_threads, (1,))


def side_by_side(work: Callable[..., Result], *arguments: Iterable[object]) -> list[Result]:
    with _starting:
        pool = _pool(os.getpid())
    return list(pool.map(work, *arguments))


def on_one_thread(work: Callable[..., Result], *arguments: object) -> Result:
    """Not in the caller's: FAISS may share torch's OpenMP, and a limit there would hold both."""
    return side_by_side(lambda given: work(*given), [arguments])[0]
