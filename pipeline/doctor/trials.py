"""The doctor's trials. Each imports one library, puts it to work, and answers in JSON."""

import importlib.util
import json
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shotseek.extractors.backbones.catalogue import BACKBONES, Backbone
from shotseek.extractors.backbones.weights import downloaded, find_weights
from shotseek.extractors.errors import DecodeError, ExtractorError
from shotseek.extractors.frames import Reader

Trial = Callable[..., dict[str, Any]]

CLIP_FRAMES, CLIP_SIDE = 5, 256  # NVDEC refuses very small pictures


def _in_one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def try_torch(device: str) -> dict[str, Any]:
    import torch

    from shotseek.extractors.runtime import choose_runtime

    # Of a driver that is too old torch only warns, and goes on as if there were no GPU.
    with warnings.catch_warnings(record=True, action="always") as warned:
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    problems = [f"torch cannot use the GPU: {each.message}" for each in warned or () if not count]
    gpus = [
        {"device": f"cuda:{index}", "name": gpu.name, "memory_bytes": gpu.total_memory}
        for index, gpu in enumerate(map(torch.cuda.get_device_properties, range(count)))
    ]
    found: dict[str, Any] = {"version": torch.__version__, "cuda": torch.version.cuda, "gpus": gpus}
    try:
        runtime = choose_runtime(device)
        # A GPU that this build has no kernels for is listed all the same.
        ones = torch.ones(8, 8, 8, 8, device=runtime.device, dtype=runtime.dtype)
        (torch.conv2d(ones, ones) * ones @ ones).cpu()
    except ExtractorError as error:
        problems.append(str(error))
    except RuntimeError as error:
        problems.append(f"torch cannot compute on the device {device!r} ({_in_one_line(error)}).")
    else:
        precision = str(runtime.dtype).removeprefix("torch.")
        found |= {"device": str(runtime.device), "precision": precision, "gpu": runtime.gpu}
    return found | {"problems": problems}


def try_pyav(gpu: int | None) -> dict[str, Any]:
    """Decode a clip as indexing would: on that GPU's NVDEC, or else on the CPU."""
    import av
    import numpy as np

    from shotseek.extractors.decoders.pyav import PyAVReader

    grey = np.full((CLIP_SIDE, CLIP_SIDE, 3), 128, np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.mp4")
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", 25)
            stream.width = stream.height = CLIP_SIDE
            for _ in range(CLIP_FRAMES):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(grey, "rgb24")))
            container.mux(stream.encode())
        reader = PyAVReader(path) if gpu is None else _nvdec_reader(path, gpu)
        right = sum(np.allclose(frame.render(32, 32), 128, atol=8) for frame in reader)
    if right != CLIP_FRAMES:
        raise DecodeError(f"{right} of a test clip's {CLIP_FRAMES} frames came out right")
    return {"version": av.__version__, "ffmpeg": av.ffmpeg_version_info}


def _nvdec_reader(path: Path, gpu: int) -> Reader:
    from shotseek.extractors.decoders.nvdec import NvdecReader  # brings torch

    return NvdecReader(path, gpu)


def try_decord() -> dict[str, Any]:
    if importlib.util.find_spec("decord") is None:
        return {"version": None}
    import decord

    return {"version": decord.__version__}


def try_faiss() -> dict[str, Any]:
    import faiss
    import numpy as np

    index, rows = faiss.IndexFlatIP(8), np.eye(8, dtype=np.float32)
    index.add(rows)
    index.search(rows, 1)
    build = "gpu" if hasattr(faiss, "StandardGpuResources") else "cpu"
    return {"version": faiss.__version__, "build": build, "gpus": faiss.get_num_gpus()}


def _weights_state(backbone: Backbone, folder: Path | None) -> tuple[str, str]:
    """`find_weights` is asked only where it has nothing to download."""
    if folder and ((folder / backbone.name).exists() or not folder.is_dir()):
        return "folder", str(find_weights(backbone, folder))
    if all(downloaded(backbone, name) for name in backbone.files):
        return "downloaded", str(find_weights(backbone, None))
    return "to download", backbone.published_as


def find_all_weights(folder: str | None) -> dict[str, Any]:
    weights, problems = [], []
    for backbone in BACKBONES.values():
        state, location = "unusable", None
        try:
            state, location = _weights_state(backbone, Path(folder) if folder else None)
        except ExtractorError as error:
            problems.append(str(error))
        except Exception as error:  # a broken import spoils only the backbones that need it
            problems.append(f"Downloaded weights cannot be looked for ({_in_one_line(error)}).")
        weights.append({"backbone": backbone.name, "state": state, "location": location})
    return {"weights": weights, "problems": list(dict.fromkeys(problems))}


def _answer(trial: Trial, arguments: list[Any]) -> None:
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answer:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # libraries print as they load
        try:
            found = trial(*arguments)
        except Exception as error:
            found = {"failure": _in_one_line(error)}
        json.dump(found, answer)


if __name__ == "__main__":
    _answer(globals()[sys.argv[1]], json.loads(sys.argv[2]))
