"""A small file that a user gives by its path, or as its content."""

from pathlib import Path

from shotseek.pipeline.common.errors import InputError


def named_content(given: Path | bytes, what: str, most_bytes: int) -> tuple[str, bytes]:
    """What messages call it, which is `what` if it has no path, and its bytes."""
    name = what if isinstance(given, bytes) else str(given)
    if not isinstance(given, bytes):
        with given.open("rb") as file:
            given = file.read(most_bytes + 1)
    if len(given) > most_bytes:
        raise InputError(f"{name} is larger than the limit of {most_bytes // 10**6} MB.")
    return name, given
