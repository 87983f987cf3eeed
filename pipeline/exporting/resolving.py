"""Find the footage that an id, a reference or a hit of any generation means in this one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from shotseek.operating_system import from_desktop_path
from shotseek.pipeline.common.errors import InputError, NotFoundError
from shotseek.pipeline.common.paths import composed
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.video_files import VideoFiles
from shotseek.pipeline.formats.references import ROUNDING, Reference
from shotseek.pipeline.search.shot_lookup import ShotLookup

SLACK_SECONDS = 0.05  # a player shows a video's length to a tenth of a second

Warn = Callable[[str], None]


def resolve(video_files: VideoFiles, pick: Hit | str, warn: Warn | None = None) -> Hit:
    """The pick with its own times and scores, and the names that its footage has now.

    A pick with no key may only be likely to mean the same footage. With no `warn`, it is refused.
    """
    shots = video_files.shots
    if isinstance(pick, str):
        pick = Hit(pick, "", None, None, 0.0, None, None)
    named = shots.reference(pick.shot)
    start = named.start if pick.start is None else pick.start
    end = named.end if pick.end is None else pick.end
    wanted = Reference(named.shot, pick.key or named.key, start, end)
    if pick.path and not wanted.key:
        path = from_desktop_path(pick.path)
        wanted = wanted._replace(shot=_recorded_shot(shots, wanted, path, warn))
    now = shots.hit(row := shots.find(wanted))
    start, end = _times(video_files, now, wanted)
    if not now.key and (start, end) != (now.start, now.end):
        with suppress(NotFoundError):  # reading the file tells the key that the store could not
            video_files.file(now)
    part = pick.part
    if part and not (start is not None and end and start < part.end and part.start < end):
        part = None
    return replace(
        pick,
        shot=now.shot,
        video=now.video,
        start=start,
        end=end,
        path=now.path,
        title=pick.title or now.title,
        key=shots.keys.key(row),
        part=part,
        recorded=now.recorded,
        camera=now.camera,
        place=now.place,
        then=pick.then and resolve(video_files, pick.then, warn),
    )


def is_whole_shot(shots: ShotLookup, hit: Hit) -> bool:
    shot = shots.hit(shots.row(hit.shot))
    return (hit.start, hit.end) == (shot.start, shot.end)


def within_video(video_files: VideoFiles, hit: Hit, name: str, time: float) -> float:
    """The time, held to the video's length if it is just past that."""
    if not time >= 0:
        raise InputError(f"The {name} of {hit.shot} should be 0 or more seconds, not {time:g}.")
    if (
        time <= (hit.end or 0)
        or time <= (length := video_files.shots.last_end(hit.shot)) + ROUNDING
    ):
        return time
    try:
        length, beyond = video_files.seconds(hit), "its video, which lasts {:g} s."
    except NotFoundError:
        beyond = "its video's last shot, at {:g} s, and the file is not there to tell more."
    if time > length + SLACK_SECONDS:
        raise InputError(
            f"The {name} of {hit.shot}, {time:g} s, is past the end of {beyond.format(length)}"
        )
    return min(time, round(length, 3))


def _times(
    video_files: VideoFiles, shot: Hit, wanted: Reference
) -> tuple[float | None, float | None]:
    if shot.start is None or shot.end is None:
        if wanted.start is not None or wanted.end is not None:
            raise InputError(f"{shot.shot} was imported without its video, so it has no times.")
        return None, None
    start, end = (
        own if given is None else within_video(video_files, shot, name, float(given))
        for name, given, own in (("start", wanted.start, shot.start), ("end", wanted.end, shot.end))
    )
    if end <= start and (start, end) != (shot.start, shot.end):
        raise InputError(f"The end of {shot.shot}, {end:g} s, is not after its start, {start:g} s.")
    return start, end


def _recorded_shot(shots: ShotLookup, pick: Reference, path: str, warn: Warn | None) -> str:
    """For a pick from before there were keys: only its path and times tell what it was."""
    row = shots.row_in_file(path)
    if row is not None and pick.start is not None and pick.end is not None:
        # The video or its shots may have other ids by now.
        hit = shots.hit(shots.find(pick._replace(shot=shots.table.ids[row])))
        if _has_times(hit, pick):
            return hit.shot
    hit = shots.hit(row := shots.row(pick.shot))
    video = shots.table.videos[shots.table.video_of[row]]
    if _plain(hit.path or "") != _plain(path):
        doubt = f"{pick.shot} was picked from {path}, but is now a shot of {hit.path or 'no file'}"
        is_likely = _has_times(hit, pick) and _plain(path).endswith(_plain(f"/{video.path}"))
        taken = "which is taken for the same file, moved"
    elif not _has_times(hit, pick):
        doubt = f"{pick.shot} now lasts from {hit.start} to {hit.end} s, unlike its pick"
        times = (time for time in (pick.start, pick.end) if time is not None)
        is_likely = all((hit.start or 0) <= time <= (hit.end or 0) for time in times)
        taken = "whose times are used: if the video was replaced since, this is other footage"
    else:
        return hit.shot
    if not (warn and is_likely):
        raise NotFoundError(
            f"{doubt}, and the pick has no key to tell whether the footage is the same: "
            "pick it again, or take out the pick's path to use its id and times as they are."
        )
    warn(f"{doubt}, {taken}.")
    return hit.shot


def _has_times(hit: Hit, pick: Reference) -> bool:
    return all(
        given is None or (own is not None and abs(given - own) <= ROUNDING)
        for given, own in ((pick.start, hit.start), (pick.end, hit.end))
    )


def _plain(path: str) -> str:
    """As a table holds it."""
    return composed(path.encode(errors="backslashreplace").decode())
