"""Run Whisper on windows of speech, a few at a time.

faster-whisper's own `transcribe` wants all of a video's sound in memory, so this uses its parts.
"""

import ctypes
import importlib.metadata
import itertools
import logging
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from shotseek.extractors.errors import ExtractorError
from shotseek.extractors.text.phrasing import Said
from shotseek.extractors.text.voice import (
    TICK_SAMPLES,
    TICK_SECONDS,
    WINDOW_TICKS,
    Window,
    levelled,
)

CPU_BATCH, GPU_BATCH = 4, 16  # windows
BASE_BYTES = 100 << 20  # a larger model would take too long over a batch to show signs of life
MEL_FRAMES, MEL_HOP = 3000, 160
SURE_OF_LANGUAGE = 0.7
NO_SPEECH, UNLIKELY = 0.6, -1.0  # Whisper's own limits; the second is a token's log probability
LOOP = re.compile(r"(.+?)\1{3,}", re.S)
LOOP_TOKENS = 16  # "no, no, no, no" is shorter
FEWEST_BEFORE_LOOP = 8  # fewer tokens are its start: a yawn gives "Hmm, hmm, hmm"
MOST_TOKENS = 224


class Heard(NamedTuple):
    language: str
    words: list[Said]


class Whisper:
    def __init__(self, folder: Path, device: str, threads: int) -> None:
        self._whisper = _on_gpu(folder, device) or _on_cpu(folder, threads)
        self._model = self._whisper.model
        if not self._model.is_multilingual:
            raise ExtractorError("Whisper's weights must be multilingual, not those for English.")
        self._mel = FeatureExtractor(self._model.n_mels)
        self._suppressed = list(get_suppressed_tokens(self._tokenizer("en"), [-1]))
        on_cpu = CPU_BATCH if (folder / "model.bin").stat().st_size < BASE_BYTES else 1
        self.batch_windows = on_cpu if self._model.device == "cpu" else GPU_BATCH

    def hear(
        self, windows: list[Window], languages: Counter[str], alive: Callable[[], None]
    ) -> list[Heard]:
        """`languages` counts the video's speech so far, in ticks, and is added to."""
        alive()
        encoded = self._whisper.encode(np.stack([self._features(each) for each in windows]))
        alive()
        spoken = self._languages(encoded, windows, languages)
        texts = self._texts(encoded, spoken, max(map(len, windows)))
        alive()
        heard = [Heard(language, []) for language in spoken]
        frames = [len(window) * TICK_SAMPLES // MEL_HOP for window in windows]
        # Words are split in a language's own way, and there is nearly always only one.
        for language in set(itertools.compress(spoken, texts)):
            tokenizer = self._tokenizer(language)
            filled = [text or tokenizer.encode(".") for text in texts]
            aligned = self._whisper.find_alignment(tokenizer, filled, encoded, frames)
            for each, text, words in zip(heard, texts, aligned, strict=True):
                if text and each.language == language:
                    each.words.extend(map(_said, words))
            alive()
        return heard

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self._whisper.hf_tokenizer, True, "transcribe", language)

    def _features(self, window: Window) -> np.ndarray:
        samples = levelled(np.concatenate([tick.samples for tick in window]))
        silence = (WINDOW_TICKS + 1 - len(window)) * TICK_SAMPLES
        return self._mel(np.pad(samples, (0, silence)))[:, :MEL_FRAMES]

    def _languages(self, encoded: Any, windows: list[Window], counts: Counter[str]) -> list[str]:
        """A window that leaves doubt is taken to be in the video's main language."""
        guesses = [each[0] for each in self._model.detect_language(encoded)]
        sure = [token.strip("<|>") if p >= SURE_OF_LANGUAGE else None for token, p in guesses]
        for language, window in zip(sure, windows, strict=True):
            if language:
                counts[language] += len(window)
        main = max(counts, key=counts.__getitem__, default=None)
        return [
            language or main or token.strip("<|>")
            for language, (token, _) in zip(sure, guesses, strict=True)
        ]

    def _texts(self, encoded: Any, languages: list[str], ticks: int) -> list[list[int]]:
        """Each window's tokens. No window sees another's text, so an error cannot spread."""
        tokenizers = [self._tokenizer(language) for language in languages]
        results = self._model.generate(
            encoded,
            [[*each.sot_sequence, each.no_timestamps] for each in tokenizers],
            beam_size=1,
            # Nobody says a token a tick, so a loop ends there. CTranslate2 halves this figure.
            max_length=2 * min(MOST_TOKENS, ticks + LOOP_TOKENS),
            suppress_tokens=self._suppressed,
            return_scores=True,
            return_no_speech_prob=True,
        )
        end = tokenizers[0].eot
        return [
            []
            if result.no_speech_prob > NO_SPEECH and result.scores[0] < UNLIKELY
            else before_loop([token for token in result.sequences_ids[0] if token < end])
            for result in results
        ]


def before_loop(tokens: list[int]) -> list[int]:
    """Whisper sometimes repeats itself to the end of a window. This stops where that begins."""
    for loop in LOOP.finditer("".join(map(chr, tokens))):
        if len(loop[0]) >= LOOP_TOKENS:
            return tokens[: loop.start()] if loop.start() >= FEWEST_BEFORE_LOOP else []
    return tokens


def _said(word: dict[str, Any]) -> Said:
    return Said(
        word["word"], round(word["start"] / TICK_SECONDS), round(word["end"] / TICK_SECONDS)
    )


def _on_gpu(folder: Path, device: str) -> WhisperModel | None:
    kind, _, number = device.partition(":")
    if kind not in ("auto", "cuda") or not ctranslate2.get_cuda_device_count():
        return None
    _load_cublas()
    try:
        whisper = WhisperModel(str(folder), "cuda", int(number or 0), compute_type="auto")
        # CUDA's libraries are loaded at first use.
        whisper.encode(np.zeros((whisper.model.n_mels, MEL_FRAMES), np.float32))
    except (RuntimeError, ValueError) as error:
        logging.getLogger(__name__).warning("Speech is read on the CPU, not the GPU: %s", error)
        return None
    return whisper


def _load_cublas() -> None:
    """CTranslate2 looks for it by name, and so misses the one that pip installs."""
    with suppress(importlib.metadata.PackageNotFoundError, OSError):
        for file in importlib.metadata.files("nvidia-cublas-cu12") or []:
            if file.name in ("libcublas.so.12", "cublas64_12.dll"):
                ctypes.CDLL(str(file.locate()))


def _on_cpu(folder: Path, threads: int) -> WhisperModel:
    try:
        return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)
    except Exception as error:  # the tokenizer's errors are of no narrower class
        raise ExtractorError(
            f"Whisper could not be loaded ({error}): delete {folder} to have it made again."
        ) from error
