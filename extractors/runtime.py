"""Where the networks run, and in what precision."""

import ctypes
import gc
import os
import platform
from dataclasses import dataclass

import torch
from torch import nn

from shotseek.extractors.errors import ExtractorError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype

    @property
    def gpu(self) -> int | None:
        return (self.device.index or 0) if self.device.type == "cuda" else None

    def __str__(self) -> str:
        return f"{self.device} in {str(self.dtype).removeprefix('torch.')}"


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cpu", *(["cuda"] if gpus else []), *gpus]
    if name not in present:
        raise ExtractorError(f"There is no device {name!r} here; choose from {', '.join(present)}.")
    return torch.device(name)


def choose_runtime(name: str = "auto") -> Runtime:
    """Half precision only where the hardware has it: emulated bf16 is far slower than fp32."""
    device = choose_device(name)
    if device.type == "cuda":
        return Runtime(device, torch.float16)  # as quick as bf16, with three more bits
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"  # by ATEN_CPU_CAPABILITY
    native = allowed and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return Runtime(device, torch.bfloat16 if native else torch.float32)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def keep_freed_memory() -> None:
    """Stop glibc from unmapping each large tensor, only to fault it in again for the next layer."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(M_ARENA_MAX, 1)  # a thread's own arena unmaps whatever the thresholds are


def give_back_memory() -> None:
    """Let other processes have what this one has freed."""
    gc.collect()
    torch.cuda.empty_cache()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def prepare(network: nn.Module, runtime: Runtime) -> nn.Module:
    """Make a network ready for inference."""
    return network.eval().requires_grad_(False).to(runtime.device, runtime.dtype)
