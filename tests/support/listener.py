"""A stand-in for the readers of speech and of text on screen, for tests of what is around them."""

from shotseek.extractors.errors import DecodeError
from shotseek.extractors.text.cues import Cue, Track, Word

RECIPE = {"model": "a file's name"}


def prepare(weights):
    pass


class Reader:
    def __init__(self, weights, device, threads):
        pass

    def read(self, path, reached):
        if path.stem == "garbled":
            raise DecodeError("has sound that cannot be decoded")
        words = (Word(0, 0.1, 0.3), Word(6, 0.5, 0.8), Word(11, 1.2, 1.5))
        return Track([Cue(0.1, 1.5, f"hello from {path.stem}", words)], "en")
