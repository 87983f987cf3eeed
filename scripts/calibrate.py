"""Measure what SigLIP's picture tower needs to run in 8 bits, and save it in the package.

    python scripts/calibrate.py VIDEOS [--encoder NAME] [--frames N] [--weights DIR]

It takes a frame from each of some videos of the folder. Others, which it has not seen, then show
whether 8 bits are safe for these weights; if they are not, nothing is kept.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import av
import torch
from safetensors.torch import save_file
from torch import Tensor

from shotseek.extractors.backbones import eight_bit
from shotseek.extractors.backbones.loaders import Network, load_siglip
from shotseek.extractors.backbones.naming import encoder_named
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.decoders.rendering import Renderer
from shotseek.extractors.runtime import Runtime

MEASURED = 96  # frames
MEASURED_PER_HELD_OUT = 6
LEAST_MEAN_COSINE = 0.99


def middle_frame(path: Path, side: int) -> Tensor:
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            if frame.time >= (container.duration or 0) / av.time_base / 2:
                break
        return torch.from_numpy(Renderer().render(frame, side, side))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", metavar="VIDEOS", type=Path)
    parser.add_argument("--encoder", default="siglip2", help="a SigLIP, named as for `index`")
    parser.add_argument("--frames", type=int, default=MEASURED, help="how many to measure on")
    parser.add_argument("--weights", type=Path, help="a folder of some, as `index` takes")
    options = parser.parse_args()
    backbone, runtime = encoder_named(options.encoder), Runtime(torch.device("cpu"), torch.float32)
    counts = [options.frames, -(-options.frames // MEASURED_PER_HELD_OUT)]
    paths, count = sorted(options.videos.iterdir()), sum(counts)
    if len(paths) < count:
        sys.exit(f"{options.videos} must hold {count} videos or more.")
    if not eight_bit.is_quicker(runtime):
        sys.exit("This CPU does not use 8 bits, so it cannot check them.")
    order = torch.randperm(len(paths), generator=torch.Generator().manual_seed(0))
    pictures = torch.stack([middle_frame(paths[at], backbone.side) for at in order[:count]])
    measured, held_out = pictures.split(counts)

    weights = find_weights(backbone, options.weights)
    tower = load_siglip(backbone, weights)
    path = eight_bit.calibration_path(tower)
    scaled = (measured / 255 - torch.tensor(backbone.mean)) / torch.tensor(backbone.std)
    save_file(eight_bit.calibrate(tower, scaled.movedim(-1, 1).split(4)), path)

    exact, quick = (
        Network(replace(backbone, adaptive=adaptive), weights, runtime)(held_out).float()
        for adaptive in (False, True)
    )
    cosines = torch.cosine_similarity(exact, quick)
    print(f"The cosine to float32 is {cosines.mean():.4f}, and at least {cosines.min():.4f}.")
    if cosines.mean() < LEAST_MEAN_COSINE:
        path.unlink()
        sys.exit("That is too low, so these weights will go on running exactly.")
    print(f"Wrote {path}.")


if __name__ == "__main__":
    main()
