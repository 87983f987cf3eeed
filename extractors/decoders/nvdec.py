"""FFmpeg through PyAV on a GPU's NVDEC, with frames that stay on the GPU."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import av
import torch
from av.codec.hwaccel import HWAccel

from shotseek.extractors.decoders.gpu_rendering import Run
from shotseek.extractors.decoders.pyav import PyAVReader, Timed
from shotseek.extractors.decoders.rendering import upright_lines
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.frames import Frame


def on_nvdec(gpu: int) -> HWAccel:
    torch.cuda.set_device(gpu)
    torch.cuda.default_stream().synchronize()  # gives this thread the context
    return HWAccel(
        "cuda",
        str(gpu),
        allow_software_fallback=False,  # FFmpeg's own fallback is silent
        # Torch's context: FFmpeg would refuse the primary one over the flags that torch set.
        options={"primary_ctx": "0", "current_ctx": "1"},
        is_hw_owned=True,
    )


class NvdecReader(PyAVReader):
    """Any fault is an error here, so that the CPU, which can read past damage, starts again."""

    decoded_by = "nvdec"

    def __init__(self, path: Path, gpu: int) -> None:
        super().__init__(path)
        self._device = torch.device("cuda", gpu)

    def _hwaccel(self) -> HWAccel:
        return on_nvdec(self._device.index)

    def _decode(
        self, stream: av.VideoStream, packets: Iterable[av.Packet]
    ) -> Iterator[av.VideoFrame]:
        if not stream.codec_context.is_hwaccel:
            raise DecodeError("has a codec that NVDEC lacks")
        stream.thread_count = 1  # more only take more of the GPU's memory
        return super()._decode(stream, packets)

    def _note(self, fault: str) -> None:
        raise DecodeError(f"NVDEC failed: {fault}")

    def _renderable(self, timed: Iterable[Timed]) -> Iterator[Frame]:
        run: Run | None = None
        waiting: list[Frame] = []
        for time, duration, aspect, frame in timed:
            if run and run.takes(frame):
                run.frames.append(frame)
            else:
                yield from waiting
                run, waiting = Run(frame, self._renderer, self._device), []
            renders = partial(run.on_host, len(waiting)), partial(run.on_device, len(waiting))
            waiting.append(Frame(time, duration, aspect, *renders, upright_lines(frame)))
        yield from waiting
