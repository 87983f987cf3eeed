"""What can be exported, and how a name tells which."""

from dataclasses import dataclass
from pathlib import Path

from shotseek.pipeline.common.choices import check_choice
from shotseek.pipeline.common.errors import InputError


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]  # the first is that of a download
    media_type: str
    writer: str  # `module:function` in this package; it takes a `Selection`, and returns bytes


CLIPS = "clips"  # a folder of files, so it has no writer
FORMATS = {
    "csv": Format((".csv",), "text/csv", "tables:write_csv"),
    "json": Format((".json",), "application/json", "tables:write_json"),
    "trec": Format((".run", ".trec"), "text/plain", "tables:write_trec"),
    "otio": Format((".otio",), "application/octet-stream", "timeline:write_timeline"),
    "sheet": Format((".jpg", ".jpeg", ".png"), "image/jpeg", "sheet:write_sheet"),
    "srt": Format((".srt",), "application/x-subrip", "subtitles:write_srt"),
    "vtt": Format((".vtt",), "text/vtt", "subtitles:write_vtt"),
    "text": Format((".txt",), "text/plain", "subtitles:write_text"),
}
FORMAT_NAMES = (*FORMATS, CLIPS)
SUFFIXES = {suffix: name for name, each in FORMATS.items() for suffix in each.suffixes} | {
    "": CLIPS
}


def format_for(out: Path | None, given: str | None) -> str:
    """With no `out`, for standard output."""
    if out is None:
        if given == CLIPS:
            raise InputError("Clips go into a folder, one file each: name that, not '-'.")
        out, given = Path(), given or "csv"
    if not (format := given or SUFFIXES.get(out.suffix.lower())):
        raise InputError(
            f"The name {out.name!r} tells no format: give --format, name a folder for clips, "
            f"or end it in one of {', '.join(filter(None, SUFFIXES))}."
        )
    check_choice("format", format, FORMAT_NAMES)
    if format == "sheet" and out.suffix and SUFFIXES.get(out.suffix.lower()) != "sheet":
        raise InputError(f"A contact sheet is a .jpg or a .png, not {out.name!r}.")
    if format == CLIPS and out.suffix.lower() == ".mp4" and not out.is_dir():
        raise InputError(f"Clips go into a folder, one file each: name that, not {out.name!r}.")
    return format
