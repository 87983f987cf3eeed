"""What can be said of `--ray` without importing Ray, and so before any long work starts."""

import socket
from contextlib import suppress
from importlib.util import find_spec
from urllib.parse import urlsplit

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.indexing.request import IndexRequest

LOCAL = "local"
CONNECT_SECONDS = 10


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"ray://{address}")
        if parts.scheme == "ray" and parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    raise InputError(f"--ray takes HOST:PORT, ray://HOST:PORT or local, not {address!r}.")


def check_options(address: str, device: str) -> None:
    if not (find_spec("prefect_ray") and find_spec("ray")):
        raise InputError(
            "--ray needs shotseek's `ray` extra: pip install '.[ray]' in its checkout."
        )
    if address != LOCAL:
        _host_and_port(address)
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(
            f"Ray gives each worker its GPU, so --device is auto, cpu or cuda, not {device!r}."
        )


def check_answers(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    if address == LOCAL:
        return
    try:
        socket.create_connection(_host_and_port(address), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"The Ray cluster at {address} does not answer.") from error


def check_ray(request: IndexRequest) -> None:
    if request.ray:
        check_options(request.ray, request.device)
        check_answers(request.ray)
