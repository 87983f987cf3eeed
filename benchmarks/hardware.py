"""The machine that a benchmark ran on."""

from typing import Any

import torch

from shotseek.operating_system import usable_cores


def hardware() -> dict[str, Any]:
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    capability = torch.backends.cpu.get_cpu_capability()
    return {"cores": usable_cores(), "cpu": capability, "gpu": gpu, "torch": torch.__version__}
