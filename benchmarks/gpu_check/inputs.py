"""The check's machine, footage, captions and weights."""

import itertools
import platform
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import torch
import transformers
from av.video.reformatter import Colorspace

from benchmarks import seeded
from benchmarks.extraction.footage import RATE, Footage, encode, frames_of
from benchmarks.gpu_check.plan import Plan
from benchmarks.gpu_check.runner import Figures
from benchmarks.hardware import hardware
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.weights import downloaded
from shotseek.extractors.runtime import choose_runtime
from shotseek.pipeline.indexing.profiles import PROFILES
from shotseek.pipeline.models.zero_shot import built_in_texts

COLOURS = {
    "red": (200, 30, 30),
    "green": (30, 170, 30),
    "blue": (30, 30, 200),
    "yellow": (220, 210, 30),
}
SENTENCES = ("a {} wall", "something {} is shown", "the screen is {}", "it is all {}")
SCENE_FRAMES = 3 * RATE
# Without V3C1's own lengths: seconds, and how often.
SHOT_LENGTHS = "duration,count\n1.0,3\n2.0,3\n4.0,2\n10.0,1\n"


def backbones_of(plan: Plan, profile: str) -> list[str]:
    return (profile == "vireo21" and plan.size.paper_backbones) or PROFILES[profile].backbones


def machine(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    runtime = choose_runtime(plan.device)
    torch.ones(1, device=runtime.device).add(1).item()  # fails if torch and the driver do not fit
    versions = {"python": platform.python_version(), "av": av.__version__}
    return hardware() | versions | {"runtime": str(runtime)}


def drawn_scene(
    colour: tuple[int, ...], contrast: int, seed: int, height: int, count: int
) -> Iterator[av.VideoFrame]:
    """A pan across a mottled wall."""
    width, random = height * 16 // 9, np.random.default_rng(seed)
    spots = random.normal(0, contrast, (9, 20, 1)) + random.normal(0, contrast / 3, (9, 20, 3))
    wall = av.VideoFrame.from_ndarray((spots + colour).clip(0, 255).astype(np.uint8), "rgb24")
    wall = wall.reformat(width + 2 * count, height, "yuv444p", dst_colorspace=Colorspace.ITU709)
    planes = wall.to_ndarray()
    planes[0] = (planes[0] + random.normal(0, 4, planes[0].shape)).clip(16, 235)
    for left in range(0, 2 * count, 2):
        view = planes[..., left : left + width]
        samples = np.concatenate([view[0].ravel(), view[1:, ::2, ::2].ravel()]).astype(np.uint8)
        yield av.VideoFrame.from_ndarray(samples.reshape(-1, width), "yuv420p")


def scenes(sources: list[Path], height: int, count: int) -> Iterator[av.VideoFrame]:
    """So many frames: from the start of each source in turn, or drawn if there is none."""

    def scene(number: int) -> Iterator[av.VideoFrame]:
        if sources:
            frames = frames_of(sources[number % len(sources)], height)
            return itertools.islice(frames, -(-count // len(sources)))
        colour = tuple(np.random.default_rng(number).integers(60, 200, 3))
        return drawn_scene(colour, 50, number, height, SCENE_FRAMES)

    return itertools.islice(itertools.chain.from_iterable(map(scene, itertools.count())), count)


def footage(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    """Only one long file is encoded, and the timed ones are its copies."""
    work, size = plan.work, plan.size
    sources = sorted(plan.data.glob("open-videos/*")) if plan.data else []
    (videos := work / "videos").mkdir()
    files = {
        work / "timed.mp4": scenes(sources, size.height, size.timed_frames),
        videos / "scenes.mp4": scenes(sources, size.height, size.scene_frames),
    }
    for split, repeats in (("train", 32), ("val", 1)):
        lines = []
        for name, colour in COLOURS.items():
            frames = drawn_scene(colour, 12, len(files), size.height, size.clip_frames)
            files[videos / f"{split}-{name}.mp4"] = frames
            for number, sentence in enumerate(SENTENCES * repeats):
                lines.append(f"{split}-{name}#{number} {sentence.format(name)}\n")
        (work / f"{split}.caption.txt").write_text("".join(lines))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda path: encode(files[path], path, size.height), files))

    if not plan.data or not (lengths := plan.data / "trecvid/v3c1-shot-durations.csv").exists():
        (lengths := work / "lengths.csv").write_text(SHOT_LENGTHS)
    figures: Figures = {"real": bool(sources), "height": size.height}
    for name, copies in (("short", size.copies_for_scripts), ("long", size.copies_for_workers)):
        timed = Footage(work / name, lengths, size.height)
        timed.add_copies_of(work / "timed.mp4", size.timed_frames, copies)
        figures[f"{name}_seconds"] = timed.seconds
    return figures


def weights(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    """The user's, else those that were downloaded before, else seeded ones."""
    (root := plan.work / "weights").mkdir()
    origins = {}
    for name in [*backbones_of(plan, "vireo21"), *backbones_of(plan, "zero-shot")]:
        files = {each: downloaded(BACKBONES[name], each) for each in BACKBONES[name].files}
        found = {each: path for each, path in files.items() if path}
        if plan.weights and (plan.weights / name).exists():
            (root / name).symlink_to((plan.weights / name).absolute())
            origins[name] = "given"
        elif found == files and not plan.seeded:
            (root / name).mkdir()
            for each, path in found.items():
                (root / name / each).symlink_to(path)
            origins[name] = "published"
        else:
            _seed(name, root, plan.size.siglip_layers)
            origins[name] = "seeded"
    return {"origins": origins}


def _seed(name: str, root: Path, siglip_layers: int) -> None:
    torch.manual_seed(0)
    if name != "siglip2":
        seeded.save_network(seeded.publishers_network(name), root, name)
        return
    transformers.logging.set_verbosity_error()  # it warns of its own default token ids
    said = " ".join([*SENTENCES, *COLOURS, *built_in_texts()["everyday"]]).split()
    words = ["<pad>", "<eos>", "<unk>", *sorted(set(said))]
    # Few queries are read, so only the picture tower need be of the true size.
    text = {"num_hidden_layers": 1, "intermediate_size": 64, "vocab_size": len(words)}
    network = seeded.publishers_network(
        name,
        text_config=text | {"bos_token_id": None, "eos_token_id": 1},
        vision_config={"num_hidden_layers": siglip_layers},
    )
    path = seeded.save_network(network, root, name)
    seeded.write_tokenizer(path.with_name("tokenizer.json"), words)
