"""A video's path as the machine of its editor knows it."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import quote

from shotseek.operating_system import desktop_path, from_desktop_path
from shotseek.pipeline.common.paths import composed

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_WINDOWS = re.compile(r"[A-Za-z]:([\\/]|$)|\\\\[^\\/]+[\\/][^\\/]")  # a drive, or a server's share
_NO_FILE_NAME = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # other surrogates stand for bytes


def readings(root: str) -> list[tuple[str, str]]:
    """The ways to read FROM=TO, since a folder's name may hold = too."""
    ways = [(root[: at.start()].strip(), root[at.end() :].strip()) for at in re.finditer("=", root)]
    return [way for way in ways if all(map(_is_whole, way))]


def _is_whole(path: str) -> bool:
    is_rooted = path.startswith("/") or _URL.match(path) or _WINDOWS.match(path)
    return bool(is_rooted) and not _NO_FILE_NAME.search(path)


def rerooted(path: str, roots: Sequence[str]) -> str | None:
    """By the deepest FROM that holds it. None if none does."""
    names, moves = path.split("/"), []
    for old, new in (way for root in roots for way in readings(root)):
        folder = from_desktop_path(f"{old}/_").removesuffix("_").rstrip("/").split("/")
        if [*map(composed, names[: len(folder)])] == [*map(composed, folder)]:
            moves.append((names[len(folder) :], new))
    if not moves:
        return None
    rest, new = min(moves, key=lambda move: len(move[0]))
    if _WINDOWS.match(new):
        return str(PureWindowsPath(f"{new}\\", *rest))
    return "/".join([new.removesuffix("/"), *rest])


def address(path: str, roots: Sequence[str]) -> str:
    return rerooted(path, roots) or (path if _URL.match(path) else str(desktop_path(path)))


def as_url(address: str) -> str:
    if scheme := _URL.match(address):
        return scheme[0] + quote(address[scheme.end() :], safe="/:", errors="surrogateescape")
    return (PureWindowsPath if _WINDOWS.match(address) else PurePosixPath)(address).as_uri()
