"""The threads that scan. OpenMP's would wait for each other after every small step, and then spin
on the cores that the next scan needs.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Result = TypeVar("Result")

_starting = threading.Lock()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """For each process, since a fork has none of its parent's threads."""
    cores = torch.get_num_threads()
    pool, together = ThreadPoolExecutor(cores, "scan"), threading.Barrier(cores)

    def keep_to_one_core(_: int) -> None:
        torch.get_num_threads()  # or torch would set this thread up later, and undo the next line
        torch.set_num_threads(1)
        together.wait()

    list(pool.map(keep_to_one_core, range(cores)))
    torch.set_num_threads(cores)  # for threads that start later
    return pool


def side_by_side(work: Callable[..., Result], *arguments: Iterable[object]) -> list[Result]:
    with _starting:
        pool = _pool(os.getpid())
    return list(pool.map(work, *arguments))
