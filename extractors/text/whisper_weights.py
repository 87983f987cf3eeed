"""Find Whisper's weights, and convert them once into the form that CTranslate2 runs."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from shotseek.extractors.backbones.weights import Published, find_weights
from shotseek.extractors.errors import ExtractorError

WHISPER = Published(
    "whisper",
    "openai/whisper-base",
    "e37978b90ca9030d5170a5c07aadb050351a65bb",
    {
        "model.safetensors": "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        "config.json": "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
        "generation_config.json": (
            "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4"
        ),
        "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    },
)
# Raise the version when a change to the code should have videos transcribed again.
RECIPE: dict[str, Any] = {"model": WHISPER.published_as, "revision": WHISPER.revision, "version": 1}


def converted(weights: Path | None) -> Path:
    """The converted model's folder, which is kept beside the hub's downloads."""
    from huggingface_hub import constants

    source = find_weights(WHISPER, weights).parent.absolute()
    try:
        stats = [(source / name).stat() for name in WHISPER.files]
        identity = repr([str(source), *((each.st_size, each.st_mtime_ns) for each in stats)])
        name = f"whisper-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        folder = Path(constants.HF_ASSETS_CACHE, "shotseek", name)
        if not folder.exists():
            _convert(source, folder)
    except OSError as error:
        raise ExtractorError(f"Whisper's weights could not be converted: {error}.") from error
    return folder


def _convert(source: Path, folder: Path) -> None:
    """In a process of its own, so that this one is spared torch and the converter's chatter."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "model")
        command = [sys.executable, "-P", "-m", "ctranslate2.converters.transformers"]
        command += ["--model", str(source), "--output_dir", str(made)]
        command += ["--quantization", "int8", "--copy_files", "tokenizer.json"]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2] or f"status {result.returncode}"
            raise ExtractorError(f"Whisper's weights in {source} could not be converted ({cause}).")
        try:
            made.rename(folder)
        except OSError:
            if not folder.exists():  # else another process was quicker
                raise
