"""Where the networks run, and in what precision."""

import gc
import threading
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch
from torch import nn

from shotseek.extractors.errors import ExtractorError
from shotseek.operating_system import return_freed_memory

_MPS_TURN = threading.RLock()


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype

    @property
    def gpu(self) -> int | None:
        """The number of the NVIDIA GPU, if it is one."""
        return (self.device.index or 0) if self.device.type == "cuda" else None

    @property
    def on_mps(self) -> bool:
        """Whether it is a Mac's GPU."""
        return self.device.type == "mps"

    @property
    def on_cpu(self) -> bool:
        return self.gpu is None and not self.on_mps

    def turn(self) -> AbstractContextManager[object]:
        """Hold it to use the device: torch crashes if two threads use a Mac's GPU at once."""
        return _MPS_TURN if self.on_mps else nullcontext()

    def __str__(self) -> str:
        return f"{self.device} in {str(self.dtype).removeprefix('torch.')}"


def choose_device(name: str = "auto") -> torch.device:
    """A Mac's GPU must be asked for by name, since it has not been tried."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cpu", *(["cuda"] if gpus else []), *gpus]
    present += ["mps"] if torch.backends.mps.is_available() else []
    if name not in present:
        raise ExtractorError(f"There is no device {name!r} here; choose from {', '.join(present)}.")
    return torch.device(name)


def choose_general_device(name: str = "auto") -> torch.device:
    """For all but the backbones: trained models and the building of indexes.

    They use operators that a Mac's GPU lacks, such as `segment_reduce`, so there they take the CPU.
    """
    device = choose_device(name)
    return torch.device("cpu") if device.type == "mps" else device


def choose_runtime(name: str = "auto") -> Runtime:
    """Half precision only where the hardware has it: emulated bf16 is far slower than fp32."""
    device = choose_device(name)
    if device.type != "cpu":
        return Runtime(device, torch.float16)  # as quick as bf16, with three more bits
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"  # by ATEN_CPU_CAPABILITY
    native = allowed and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return Runtime(device, torch.bfloat16 if native else torch.float32)


def give_back_memory() -> None:
    """Let other processes have what this one has freed."""
    gc.collect()
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        with _MPS_TURN:
            torch.mps.empty_cache()
    return_freed_memory()


def prepare(network: nn.Module, runtime: Runtime) -> nn.Module:
    """Make a network ready for inference."""
    return network.eval().requires_grad_(False).to(runtime.device, runtime.dtype)
