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
REEL = "reel"  # too large to return, so its writer also takes the path to write
FORMATS = {
    "csv": Format((".csv",), "text/csv", "tables:write_csv"),
    "json": Format((".json",), "application/json", "tables:write_json"),
    "trec": Format((".run", ".trec"), "text/plain", "tables:write_trec"),
    "otio": Format((".otio",), "application/octet-stream", "otio:write_otio"),
    "fcpxml": Format((".fcpxml",), "application/xml", "fcpxml:write_fcpxml"),
    "xmeml": Format((".xml",), "application/xml", "xmeml:write_xmeml"),
    "edl": Format((".edl",), "text/plain", "edl:write_edl"),
    REEL: Format((".mp4",), "video/mp4", "reel:write_reel"),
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
        if given == REEL:
            raise InputError("A reel goes into an .mp4 file: name that, not '-'.")
        out, given = Path(), given or "csv"
    if not (format := given or SUFFIXES.get(out.suffix.lower())):
        raise InputError(
            f"The name {out.name!r} tells no format: give --format, name a folder for clips, "
            f"or end it in one of {', '.join(filter(None, SUFFIXES))}."
        )
    check_choice("format", format, FORMAT_NAMES)
    if format == "sheet" and out.suffix and SUFFIXES.get(out.suffix.lower()) != "sheet":
        raise InputError(f"A contact sheet is a .jpg or a .png, not {out.name!r}.")
    if format == REEL and out.suffix.lower() not in ("", ".mp4", ".m4v", ".mov"):
        raise InputError(f"A reel is an .mp4, not {out.name!r}.")
    if format == CLIPS and out.suffix.lower() == ".mp4" and not out.is_dir():
        raise InputError(f"Clips go into a folder, one file each: name that, not {out.name!r}.")
    return format
