"""A captioned collection that is learnt in seconds: each clip is one colour."""

import itertools

from tests.support.videos import write_video

COLOURS = ("red", "green", "blue", "yellow")
SENTENCES = ("a {} wall", "something {} is shown", "the screen is {}", "it is all {}")


def write_captions(path, colours_by_clip, repeats=1):
    sentences = list(itertools.chain.from_iterable([SENTENCES] * repeats))
    path.write_text(
        "".join(
            f"{clip}#{number} {sentence.format(colour)}\n"
            for clip, colour in colours_by_clip.items()
            for number, sentence in enumerate(sentences)
        )
    )
    return path


def write_toy_collection(folder, frames=30):
    """The videos' folder, and caption files for training and for validation."""
    files = []
    for first, split, repeats in ((0, "train", 16), (500, "val", 1)):
        clips = {f"{split}-{colour}": colour for colour in COLOURS}
        for clip, colour in clips.items():
            write_video(folder / "videos" / f"{clip}.mp4", [(colour, frames)], first=first)
        files.append(write_captions(folder / f"{split}.caption.txt", clips, repeats))
    return folder / "videos", *files
