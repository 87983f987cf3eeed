"""Find the speech in a video's sound, and pack it into the 30 s windows that Whisper hears."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from shotseek.extractors.decoders.sound import RATE, Block, Samples

TICK_SAMPLES = 512  # the voice detector judges this many at a time
TICK_SECONDS = TICK_SAMPLES / RATE
WINDOW_TICKS = int(30 / TICK_SECONDS)
SHORTEST_WINDOW_TICKS = int(22 / TICK_SECONDS)  # a full one ends at the best pause after this
PAUSE_TICKS = 7  # a pause is judged over this many
LEAD_TICKS, TAIL_TICKS = 10, 12  # kept before and after a voice
VOICED = 0.5
FAINT = 0.3  # enough for a voice to go on, but not to begin
SHORTEST_VOICE_TICKS = 4
AUDIBLE = 1e-4  # of full scale: three steps of 16-bit sound
LEVEL, MOST_GAIN = 0.25, 1000.0
ALIKE = 0.7  # channels that correlate by more carry the same sound

Detector = Callable[[Samples], Samples]  # gives each tick's probability of being a voice


class Tick(NamedTuple):
    number: int  # from the video's first frame
    voice: float
    samples: Samples


Window = list[Tick]


def detect_voice(samples: Samples) -> Samples:
    from faster_whisper.vad import get_vad_model

    return get_vad_model()(samples).ravel()


def levelled(samples: Samples) -> Samples:
    """A copy, made louder if it is quiet. A click does not count as its level."""
    level = float(np.quantile(np.abs(samples[::4]), 0.995))
    return samples * np.float32(max(1.0, LEVEL / max(level, LEVEL / MOST_GAIN)))


def windows(blocks: Iterable[Block], detect: Detector = detect_voice) -> Iterator[Window]:
    window: Window = []
    for tick in _near_a_voice(_ticks(blocks, detect)):
        if len(window) == WINDOW_TICKS:
            end = _best_pause(window)
            yield window[:end]
            window = window[end:]
        window.append(tick._replace(samples=tick.samples.copy()))  # so its block can go
    if window:
        yield window


def _best_pause(window: Window) -> int:
    voice = np.array([tick.voice for tick in window])
    level = np.array([tick.samples.std() for tick in window])
    # Where the voice never stops, the quietest moment is likeliest to lie between words.
    busy = np.convolve(voice + level / (level.max() + AUDIBLE), np.ones(PAUSE_TICKS), "same")
    busy[1:][np.diff([tick.number for tick in window]) != 1] = 0
    ends = range(len(window) - PAUSE_TICKS, SHORTEST_WINDOW_TICKS, -1)
    return min(ends, key=lambda end: busy[end])


def _near_a_voice(ticks: Iterable[Tick]) -> Iterator[Tick]:
    before: deque[Tick] = deque(maxlen=LEAD_TICKS + SHORTEST_VOICE_TICKS)
    voiced = tail = last = 0
    for tick in ticks:
        if tick.number != last + 1:
            before.clear()
            voiced = tail = 0
        last = tick.number
        before.append(tick)
        voiced = voiced + 1 if tick.voice >= VOICED else 0
        if voiced >= SHORTEST_VOICE_TICKS or (tail and tick.voice >= FAINT):
            tail = TAIL_TICKS + 1
        if tail:
            yield from before
            before.clear()
            tail -= 1


def _ticks(blocks: Iterable[Block], detect: Detector) -> Iterator[Tick]:
    spoken: set[int] = set()
    for block in blocks:
        if heard := _chosen(block, spoken, detect):
            samples, voice = heard
            rows = zip(voice.tolist(), samples.reshape(-1, TICK_SAMPLES), strict=True)
            for number, row in enumerate(rows, block.start // TICK_SAMPLES):
                yield Tick(number, *row)


def _chosen(block: Block, spoken: set[int], detect: Detector) -> tuple[Samples, Samples] | None:
    """The sound of the first source with a voice in it, and where that voice is."""
    first = None
    for source, channels in block.sources.items():
        sounds = [(sound, detect(levelled(sound))) for sound in _distinct(channels)]
        # A channel may hold only hum, or timecode.
        if voices := [each for each in sounds if (each[1] >= VOICED).sum() >= SHORTEST_VOICE_TICKS]:
            spoken.add(source)
            samples, voice = zip(*voices, strict=True)
            return np.mean(samples, axis=0), np.max(voice, axis=0)
        if sounds:
            first = first or sounds[0]  # it may hold the edge of a word
            if source in spoken:  # its pauses are not filled from a commentary or a dub
                break
    return first


def _distinct(channels: list[Samples]) -> list[Samples]:
    """The audible ones, with those that are alike made one, even if their phases are opposite."""
    groups: list[list[Samples]] = []
    for channel in channels:
        channel = channel - channel.mean()
        if np.abs(channel).max() < AUDIBLE:
            continue
        for group in groups:
            likeness = np.corrcoef(group[0], channel)[0, 1]
            if abs(likeness) > ALIKE:
                group.append(channel if likeness > 0 else -channel)
                break
        else:
            groups.append([channel])
    return [np.mean(group, axis=0) for group in groups]
