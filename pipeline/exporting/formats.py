"""What can be exported, and how a name tells which."""

from pathlib import Path
from typing import Literal, get_args

from pipeline.choices import check_choice
from pipeline.errors import InputError

ExportFormat = Literal["csv", "json", "trec", "otio", "clips", "sheet"]

SUFFIXES: dict[str, ExportFormat] = {
    ".csv": "csv",
    ".json": "json",
    ".trec": "trec",
    ".run": "trec",
    ".otio": "otio",
    ".jpg": "sheet",
    ".jpeg": "sheet",
    ".png": "sheet",
    "": "clips",
}


def format_for(out: Path | None, given: ExportFormat | None) -> ExportFormat:
    """With no `out`, for standard output."""
    if out is None:
        if given == "clips":
            raise InputError("Clips go into a folder, one file each: name that, not '-'.")
        out, given = Path(), given or "csv"
    if not (format := given or SUFFIXES.get(out.suffix.lower())):
        raise InputError(
            f"The name {out.name!r} tells no format: give --format, name a folder for clips, "
            f"or end it in one of {', '.join(filter(None, SUFFIXES))}."
        )
    check_choice("format", format, get_args(ExportFormat))
    if format == "sheet" and out.suffix and SUFFIXES.get(out.suffix.lower()) != "sheet":
        raise InputError(f"A contact sheet is a .jpg or a .png, not {out.name!r}.")
    if format == "clips" and out.suffix.lower() == ".mp4" and not out.is_dir():
        raise InputError(f"Clips go into a folder, one file each: name that, not {out.name!r}.")
    return format
