"""Render clips from the photographs that scikit-image ships, index them, and check some answers."""

import shlex
from importlib.resources import files
from pathlib import Path

import av
from PIL import Image, ImageOps

import shotseek
from shotseek.cli.printing import clock
from shotseek.pipeline.common.digests import cache_folder
from shotseek.pipeline.common.paths import PathLike, absolute

WIDTH, HEIGHT, RATE = 640, 480, 25
SHOT_SECONDS = 2
ZOOM = 0.08  # of the picture's width and height, over a shot

CLIPS = {
    "space": ("rocket.jpg", "astronaut.png", "hubble_deep_field.jpg"),
    "home": ("coffee.png", "chelsea.png", "motorcycle_left.png"),
    "outside": ("brick.png", "camera.png", "grass.png"),
}
QUERIES = {
    "a cat looking at the camera": "chelsea.png",
    "a rocket on its launch pad": "rocket.jpg",
    "a cup of coffee on a wooden table": "coffee.png",
    "a smiling woman in an orange space suit": "astronaut.png",
    "a red motorcycle in a garage": "motorcycle_left.png",
    "a man filming with a tripod": "camera.png",
}


def render_clip(path: Path, photographs: tuple[str, ...]) -> None:
    """A shot of each photograph, slowly zooming in."""
    draft = path.with_name(f".{path.name}")
    with av.open(str(draft), "w") as container:
        stream = container.add_stream("libx264", RATE, options={"preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for name in photographs:
            with (files("skimage") / "data" / name).open("rb") as file:
                picture = ImageOps.fit(Image.open(file).convert("RGB"), (WIDTH, HEIGHT))
            for number in range(SHOT_SECONDS * RATE):
                inset = ZOOM / 2 * number / (SHOT_SECONDS * RATE)
                box = (WIDTH * inset, HEIGHT * inset, WIDTH * (1 - inset), HEIGHT * (1 - inset))
                zoomed = picture.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR, box)
                container.mux(stream.encode(av.VideoFrame.from_image(zoomed)))
        container.mux(stream.encode())
    draft.replace(path)


def run_demo(dir: PathLike | None, weights: PathLike | None = None, device: str = "auto") -> Path:
    """Returns the store."""
    folder = absolute(dir) if dir else cache_folder() / "demo"
    videos, store = folder / "videos", folder / "store"
    videos.mkdir(parents=True, exist_ok=True)
    for name, photographs in CLIPS.items():
        if not (videos / f"{name}.mp4").exists():
            render_clip(videos / f"{name}.mp4", photographs)
    summary = shotseek.index(videos, store, profile="zero-shot", weights=weights, device=device)
    print(f"Indexed {summary.videos} clips in {videos}: {summary.shots} shots.\n")

    opened, right = shotseek.open(store, weights=weights, device=device), 0
    for query, photograph in QUERIES.items():
        hit = opened.search(query, k=1)[0]
        start, end = hit.start or 0, hit.end or 0
        shown = CLIPS.get(hit.video, ())[int((start + end) / 2 / SHOT_SECONDS) :][:1]
        right += shown == (photograph,)
        verdict = "right" if shown == (photograph,) else "WRONG"
        print(f"{query:42}{hit.shot:11}{clock(start)}-{clock(end)}  {verdict}: {''.join(shown)}")
    print(f"\n{right} of {len(QUERIES)} right. Try your own:")
    print(f'  shotseek search "distant galaxies" --store {shlex.quote(str(store))}')
    if right < len(QUERIES):
        raise shotseek.ShotseekError(
            "The demo gave wrong answers: are these SigLIP 2's own weights?"
        )
    return store
