"""The usual script: decord, a pass for each backbone, the publishers' networks in eager fp32.

It has decord scale as it decodes, keeps pictures channels-last, and takes the batch size that
was quickest for it. On a GPU, worker processes on every core decode ahead. With torchcodec in
decord's place, threads decode ahead on NVDEC and scale on the GPU.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.extraction.footage import RATE
from benchmarks.extraction.trial import Trial, peak_gigabytes
from shotseek.extractors import sampling
from shotseek.extractors.backbones.catalogue import SIDE, Backbone
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.shots import first_rows
from shotseek.operating_system import usable_cores

CPU_BATCH = {
    "resnet152": 16,
    "resnext101": 8,
    "swin": 4,
    "slowfast": 1,
    "siglip2": 8,
    "resnet50": 8,
}
GPU_BATCH = dict.fromkeys(CPU_BATCH, 128) | {"slowfast": 16}
NVDEC_ENGINES, SCALED_AT_ONCE = 7, 64
Wanted = tuple[str, list[int]]  # a video, and numbers of its frames


def load(backbone: Backbone, weights: Path, device: str) -> Callable[[Tensor], Tensor]:
    network: Any
    if backbone.name == "siglip2":
        from transformers import SiglipVisionModel, logging

        logging.set_verbosity_error()  # or it lists each weight of the text tower
        network = SiglipVisionModel.from_pretrained(weights.parent).eval()
        network.to(device)
        return lambda pixels: network(pixel_values=pixels).pooler_output
    if backbone.name == "slowfast":
        with warnings.catch_warnings(action="ignore"):
            from pytorchvideo.models.hub import slowfast_r50

        network = slowfast_r50()
        network.load_state_dict(torch.load(weights, weights_only=True)["model_state"])
        trunk = torch.nn.Sequential(*network.blocks[:-1]).eval().to(device)
        slow = torch.linspace(0, sampling.CLIP_FRAMES - 1, 8).long()
        return lambda clips: trunk([clips[:, :, slow], clips]).flatten(1)
    import timm

    network = timm.create_model(
        backbone.published_as.removeprefix("timm/"), checkpoint_path=weights
    )
    network.reset_classifier(0)
    return network.eval().to(device)


def by_decord(wanted: Wanted) -> Tensor:
    import decord

    path, numbers = wanted
    video = decord.VideoReader(path, width=SIDE, height=SIDE)
    return torch.from_numpy(video.get_batch(numbers).asnumpy())


def by_torchcodec(wanted: Wanted) -> Tensor:
    from torchcodec.decoders import VideoDecoder, set_cuda_backend

    path, numbers = wanted
    with set_cuda_backend("beta"):  # the one that its makers recommend
        video = VideoDecoder(path, device="cuda", seek_mode="approximate")
    pictures = []
    for start in range(0, len(numbers), SCALED_AT_ONCE):
        frames = video.get_frames_at(numbers[start : start + SCALED_AT_ONCE]).data.float()
        scaled = torch.nn.functional.interpolate(frames, SIDE, mode="bilinear", antialias=True)
        pictures.append(scaled.round().byte().movedim(1, -1))
    return torch.cat(pictures)


def reader(trial: Trial) -> Callable[[list[Wanted]], Iterator[Tensor]]:
    if trial.device == "cpu":  # decord has threads of its own
        return lambda videos: map(by_decord, videos)
    if trial.decoder == "torchcodec":
        threads = ThreadPool(NVDEC_ENGINES)
        return lambda videos: threads.imap(by_torchcodec, videos)
    workers = torch.multiprocessing.get_context("fork").Pool(usable_cores())
    return lambda videos: workers.imap(by_decord, videos)


@torch.inference_mode()
def main(trial: Trial) -> None:
    read, device, weights = reader(trial), trial.device, Path(trial.weights)
    sizes = CPU_BATCH if device == "cpu" else GPU_BATCH
    networks = {each: load(each, find_weights(each, weights), device) for each in trial.backbones}

    def features(backbone: Backbone, pictures: Tensor) -> Tensor:
        mean, std = (torch.tensor(each, device=device) for each in (backbone.mean, backbone.std))
        if backbone.unit == "clip":
            pictures = pictures.unflatten(0, (-1, sampling.CLIP_FRAMES))
        batches = pictures.split(sizes[backbone.name])
        pixels = (((batch.to(device) / 255 - mean) / std).movedim(-1, 1) for batch in batches)
        return torch.cat([networks[backbone](each) for each in pixels]).cpu()

    first_frames = [(path, [0]) for path in trial.videos]
    picture = next(iter(list(read(first_frames if device == "cuda" else first_frames[:1]))))
    for backbone in networks:
        frames = sampling.CLIP_FRAMES if backbone.unit == "clip" else 1
        size = sizes[backbone.name]
        # cuDNN plans for each size of batch, which a long job would pay only once.
        rests = {first_rows(spans, backbone.unit)[-1] % size for spans in trial.videos.values()}
        for count in {size, *(rests - {0} if device == "cuda" else ())}:
            features(backbone, picture.repeat(count * frames, 1, 1, 1))

    ready, parts, saved = time.time(), {}, {}
    for backbone in networks:
        started = time.time()
        times = sampling.clip_times if backbone.unit == "clip" else sampling.frame_times
        wanted = [
            (path, [int((at + sampling.EPSILON) * RATE) for span in spans for at in times(span)])
            for path, spans in trial.videos.items()
        ]
        for (path, _), pictures in zip(wanted, read(wanted), strict=True):
            saved[backbone, path] = Path(trial.folder, f"{backbone.name}-{Path(path).stem}.npy")
            np.save(saved[backbone, path], features(backbone, pictures).numpy())
        parts[backbone.name] = time.time() - started
    trial.report(ready, time.time() - ready, parts=parts, peak_memory_gb=peak_gigabytes())

    for backbone in networks:
        shots = (
            np.split(np.load(saved[backbone, path]), first_rows(spans, backbone.unit)[1:-1])
            for path, spans in trial.videos.items()
        )
        trial.save_means(backbone.name, [shot for video in shots for shot in video])


if __name__ == "__main__":
    main(Trial.given())
