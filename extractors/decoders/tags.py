"""When, where and with what a video was shot, from its tags, whose names are in lower case."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

Tags = Mapping[str, str]

# These keep the camera's own time, and outlast editing. `creation_time` is when a file was saved.
RECORDING_DATES = ("com.apple.quicktime.creationdate", "date_recorded", "date")
SAVING_DATES = ("creation_time", "modification_date")  # the second is MXF's
OFFSETS = ("com.samsung.android.utc_offset", "com.android.utc_offset", "utc_offset")
MAKERS = ("com.apple.quicktime.make", "com.android.manufacturer", "make")
MODELS = ("com.apple.quicktime.model", "com.android.model", "model")
LOCATIONS = ("com.apple.quicktime.location.iso6709", "location")
# Where clocks that were never set start; in some zones that is the day before.
UNSET_DAYS = ("1903-12-31", "1904-", "1969-12-31", "1970-01-")
YEARS = range(1888, 2100)  # from the first film
# Tags that name whatever wrote the file count only where that is a camera.
MXF_CAMERA_MAKERS = re.compile(r"(?:arri|canon|ikegami|jvc|panasonic|sony)\b", re.I)
CAMERA_AS_ENCODER = re.compile(r"(DJI) ?(.*)|(Canon)MVI\d*()")
MOST_NAME_CHARACTERS = 100
# ISO 6709: degrees, which minutes and seconds may follow with no mark between.
_ANGLE = r"([+-])(\d{{1,{0}}}|\d{{{0}}}(?:\d\d){{1,2}})(\.\d+)?"
_POSITION = re.compile(_ANGLE.format(2) + _ANGLE.format(3) + r"(?![\d.])")


def recorded(tags: Tags) -> str | None:
    """It ends in Z where the file gives UTC, and not the zone that the camera was in."""
    saved = next((_saving_time(time, tags) for _, time in _dates(tags, SAVING_DATES)), None)
    for text, time in _dates(tags, RECORDING_DATES):
        if len(text) > len("2019-02-12"):
            return _in_own_zone(time, tags) if text.endswith("Z") else time.isoformat()
        day = time.date().isoformat()
        return saved if saved and saved.startswith(day) else day
    return saved


def camera(tags: Tags) -> str | None:
    maker, model = (next(_values(tags, names), "") for names in (MAKERS, MODELS))
    if not maker and not model:
        if MXF_CAMERA_MAKERS.match(tags.get("company_name", "")):
            maker, model = tags["company_name"], tags.get("product_name", "")
        for writer in _values(tags, ("encoder", "software")):
            if named := CAMERA_AS_ENCODER.fullmatch(writer):
                maker, model = (part for part in named.groups() if part is not None)
    name = model if model.lower().startswith(maker.lower()) else f"{maker} {model}"
    return " ".join(name.split())[:MOST_NAME_CHARACTERS] or None


def position(tags: Tags) -> tuple[float, float] | None:
    """Latitude and longitude. A camera that has no fix writes zeros."""
    for text in _values(tags, LOCATIONS):
        if found := _POSITION.match(text):
            parts = found.groups("")
            latitude, longitude = _degrees(2, *parts[:3]), _degrees(3, *parts[3:])
            if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
                return latitude, longitude
    return None


def _values(tags: Tags, names: tuple[str, ...]) -> Iterator[str]:
    return filter(None, (tags.get(name, "").strip() for name in names))


def _dates(tags: Tags, names: tuple[str, ...]) -> Iterator[tuple[str, datetime]]:
    for text in _values(tags, names):
        text = re.sub(r"^(\d{4})[:/](\d\d)[:/]", r"\1-\2-", text)  # as Exif and AVI write it
        with suppress(ValueError):
            time = datetime.fromisoformat(text).replace(microsecond=0)
            if time.year in YEARS and not text.startswith(UNSET_DAYS):
                yield text, time


def _saving_time(time: datetime, tags: Tags) -> str:
    if tags.get("make") == "GoPro" and "utc_offset" not in tags:  # it calls its own time UTC
        return time.replace(tzinfo=None).isoformat()
    return _in_own_zone(time, tags) if time.tzinfo == UTC else time.isoformat()


def _in_own_zone(time: datetime, tags: Tags) -> str:
    for offset in _values(tags, OFFSETS):
        with suppress(ValueError):
            return time.astimezone(datetime.strptime(offset, "%z").tzinfo).isoformat()
    return time.isoformat().replace("+00:00", "Z")


def _degrees(width: int, sign: str, whole: str, fraction: str) -> float:
    fields = [whole[:width], *re.findall("..", whole[width:])]
    fields[-1] += fraction
    degrees = round(sum(float(field) / 60**at for at, field in enumerate(fields)), 6)
    return -degrees if sign == "-" else degrees
