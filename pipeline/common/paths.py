"""Paths as users give them."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from shotseek.operating_system import is_address
from shotseek.pipeline.common.errors import InputError

PathLike = str | os.PathLike[str]
NAMES_ARE_KEYS = ("s3", "s3a", "gs", "gcs", "http", "https")


def absolute(path: PathLike) -> Path:
    """Links are kept, since a link's name is the one that the user knows."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def source_place(given: PathLike) -> str:
    """A source as the store remembers it: an absolute path, or an address with no secret in it."""
    text = re.sub(r"^(file|local)://(localhost)?(?=/)", "", os.fspath(given))
    if re.match(r"([\w+.-]+::)+[\w+.-]+://", text) or (
        is_address(text) and "::" in text.split("]")[-1]
    ):
        raise InputError("A source cannot be a chain of addresses: name the storage itself.")
    if not is_address(text):
        return str(absolute(text))
    scheme, _, rest = text.partition("://")
    # A password may hold a slash. Elsewhere than in these, a name before an @ is no secret.
    has_name = "@" in rest.split("/")[0] and scheme.lower() in NAMES_ARE_KEYS
    if has_name or re.match(r"[^/@\[]*:(?!\d{1,5}/)[^@]*@", rest) or re.search(r"\?.*=", rest):
        raise InputError(
            f"The {scheme}:// address holds credentials or a query, which the store would keep: "
            "leave them out, and give credentials by variables such as AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or in fsspec's settings."
        )
    names = rest.rstrip("/").split("/")
    if not all(names) or {".", ".."} & {*names}:
        raise InputError(f"An address is written as {scheme}://HOST/FOLDER, not as {text}.")
    return f"{scheme.lower()}://{'/'.join(names)}"


def composed(name: str) -> str:
    """macOS writes é as two characters, and a keyboard as one."""
    return unicodedata.normalize("NFC", name)


def listed(values: PathLike | Iterable[PathLike]) -> list[str]:
    """One name or path stands for a list of one, not for its letters."""
    if isinstance(values, str | os.PathLike):
        return [os.fspath(values)]
    return [os.fspath(each) for each in values]
