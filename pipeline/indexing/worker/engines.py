"""The one engine of a process, kept from batch to batch so that its networks load once.

The parent imports this too, so torch is imported only by the functions that the worker runs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shotseek.extractors import vitals
from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.backbones.weights import find_weights
from shotseek.pipeline.common.digests import file_stamp
from shotseek.pipeline.common.machine import Machine

if TYPE_CHECKING:
    from shotseek.extractors.engine import Engine


@dataclass(frozen=True)
class Setup:
    """All that the worker needs to build an engine."""

    machine: Machine
    weights: Mapping[str, Path]

    @classmethod
    def find(cls, backbones: Sequence[Backbone], machine: Machine) -> "Setup":
        return cls(machine, {each.name: find_weights(each, machine.weights) for each in backbones})


class Device(NamedTuple):
    name: str  # with the precision that the networks run in
    gpu_bytes: int  # 0 for a CPU, and for a Mac's GPU, which has no memory of its own


def find_device(name: str) -> Device:
    with vitals.doing("loading"):
        import torch

        from shotseek.extractors.runtime import choose_runtime

        runtime = choose_runtime(name)
        if runtime.gpu is None:
            return Device(str(runtime), 0)
        return Device(str(runtime), torch.cuda.get_device_properties(runtime.gpu).total_memory)


_engines: dict[Machine, "Engine"] = {}
_files: dict[str, tuple[Path, str]] = {}  # the weights that each backbone's name stands for


def engine_for(setup: Setup) -> "Engine":
    machine = setup.machine
    files = {name: (path, file_stamp(path)) for name, path in setup.weights.items()}
    if machine not in _engines or any(_files.get(name, new) != new for name, new in files.items()):
        release()
        with vitals.doing("loading"):  # CUDA can be slow to start
            from shotseek.extractors.engine import Engine
            from shotseek.extractors.runtime import choose_runtime

            runtime = choose_runtime(machine.device)
            _engines[machine] = Engine({}, runtime, machine.decoder, machine.workers)
    _files.update(files)
    engine = _engines[machine]
    engine.weights.update(setup.weights)
    engine.seconds.clear()
    return engine


def load(backbones: Sequence[Backbone], setup: Setup) -> None:
    for backbone in backbones:
        engine_for(setup).load(backbone)


def release() -> None:
    if _engines:
        from shotseek.extractors.runtime import give_back_memory

        _engines.clear()
        _files.clear()
        give_back_memory()
