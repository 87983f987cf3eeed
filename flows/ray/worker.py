"""A worker's first task: to show that its node can do the job."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from prefect.client.orchestration import get_client
from prefect.context import hydrated_context
from prefect.exceptions import PrefectException
from prefect.runtime import flow_run

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.runtime import choose_device
from shotseek.operating_system import is_address
from shotseek.pipeline.common.errors import InputError, as_shotseek_errors
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.store.features import weights_sha256

SERVER_SECONDS = 10


@dataclass(frozen=True)
class Needs:
    draft: Path  # just made in the store, so that a copy of the store does not pass for it
    videos: Sequence[Path]  # a few, since one may be removed meanwhile
    weights: Sequence[tuple[Backbone, str]]  # each with its file's SHA-256
    machine: Machine


@dataclass(frozen=True)
class Arrival:
    device: str
    reaches_prefect: bool


def check_in(needs: Needs, prefect_context: dict[str, Any]) -> Arrival:
    return Arrival(check_node(needs), _reaches(prefect_context))


def check_node(needs: Needs) -> str:
    """Returns the device that the worker will use."""
    with as_shotseek_errors():
        for what, paths in (("store", [needs.draft]), ("source", needs.videos)):
            if not any(path.exists() for path in paths):
                how = "reach at that address" if is_address(paths[0]) else "mount at the same path"
                raise InputError(
                    f"it does not see the {what}, which every node must {how} (no {paths[0]})."
                )
        for backbone, sha256 in needs.weights:
            if weights_sha256(path := find_weights(backbone, needs.machine.weights)) != sha256:
                raise InputError(f"its {path} differs from the {backbone.name} weights here.")
        return str(choose_device(needs.machine.device))


def _reaches(prefect_context: dict[str, Any]) -> bool:
    """Asks for this very run: at a loopback address, another machine may have its own server."""
    try:
        with (
            hydrated_context(prefect_context),
            get_client({"timeout": SERVER_SECONDS}, sync_client=True) as client,
        ):
            client.read_flow_run(flow_run.id)
    except (httpx.HTTPError, PrefectException):
        return False
    return True
