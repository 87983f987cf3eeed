"""Read the text on a video's screen: titles, captions, slides and signs."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from shotseek.extractors.errors import ExtractorError
from shotseek.extractors.text.cues import Track

# Raise the version when a change under ocr/ gives other cues.
RECIPE: dict[str, Any] = {
    "detector": "PP-OCRv6_det_small",
    "recogniser": "PP-OCRv6_rec_small",
    "version": 1,
}
INSTALL = "pip install '.[screen-text]' in shotseek's checkout"


def prepare(weights: Path | None) -> None:
    """Check that the extra is installed. It holds the models, so `weights` is not needed."""
    _model_files()


def _model_files() -> tuple[Path, Path]:
    # RapidOCR is never imported, since its code downloads whatever it finds missing.
    package = find_spec("rapidocr")
    if not (package and package.origin and find_spec("onnxruntime") and find_spec("cv2")):
        raise ExtractorError(f"Reading text on screen needs an extra: {INSTALL}.")
    folder = Path(package.origin).parent / "models"
    files = folder / f"{RECIPE['detector']}.onnx", folder / f"{RECIPE['recogniser']}.onnx"
    for file in files:
        if not file.is_file():
            raise ExtractorError(f"The installed rapidocr has no {file.name}: {INSTALL}.")
    return files


class Reader:
    """Reads one video after another, on `threads` cores of the CPU whatever the `device`."""

    def __init__(self, weights: Path | None, device: str, threads: int) -> None:
        files = _model_files()
        from shotseek.extractors.text.ocr.networks import Networks

        self.networks = Networks(*files, threads)

    def read(self, path: Path, reached: Callable[[float], None]) -> Track:
        """A cue for each block of text. `reached` is called with each frame's time."""
        from shotseek.extractors.decoders.pyav import PyAVReader
        from shotseek.extractors.text.ocr.blocks import cues_of
        from shotseek.extractors.text.ocr.views import views_of
        from shotseek.extractors.text.ocr.watching import lines_in

        return Track(cues_of(lines_in(views_of(PyAVReader(path), reached), self.networks)))
