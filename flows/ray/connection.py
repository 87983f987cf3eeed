"""Join a Ray cluster, or start one on this machine for the length of a run."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from typing import Any
from unittest.mock import patch

from prefect_ray import RayTaskRunner  # type: ignore[import-untyped]
from ray._private.parameter import RayParams
from ray.exceptions import AuthenticationError

from shotseek.flows.ray.address import LOCAL
from shotseek.pipeline.common.errors import InputError

OBJECT_STORE_BYTES = 100 << 20  # features go straight to disk, and only reports come back
ADDRESSES = "give the head's HOST:6379 on one of its nodes, or ray://HOST:10001 elsewhere"
AGENT_PORTS = ("metrics_agent_port", "dashboard_agent_listen_port", "runtime_env_agent_port")


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def _local_options() -> Iterator[dict[str, Any]]:
    """For `ray.init`, with patches for what it has no option for."""
    variables = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    metrics_port, *others = _free_ports(1 + len(AGENT_PORTS))
    ports: dict[str, Any] = dict(zip(AGENT_PORTS, others, strict=True))
    with (
        patch.dict(os.environ, variables),
        # Unless clusters are off, Ray swaps 127.0.0.1 for the machine's address.
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # With no dashboard or statistics, their process still calls cloud metadata services.
        patch("ray._private.node.Node.start_api_server"),
        # Agents that choose their own ports must do so in 15 s, which a busy machine misses.
        patch("ray._private.parameter.RayParams", partial(RayParams, **ports)),
    ):
        yield {
            "include_dashboard": False,
            "object_store_memory": OBJECT_STORE_BYTES,
            "_metrics_export_port": metrics_port,
        }


def last_line(error: BaseException) -> str:
    """A remote error may hold its traceback."""
    return str(error).strip().rpartition("\n")[2].rstrip(".")


@contextmanager
def connected(address: str) -> Iterator[RayTaskRunner]:
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # where Ray tells of dead nodes
        if address == LOCAL:
            options |= stack.enter_context(_local_options())
        else:  # one try, not 20 of 40 s each, if what answers there is not Ray
            stack.enter_context(patch.dict(os.environ, RAY_gcs_server_port_wait_time_s="1"))
        try:
            runner = stack.enter_context(RayTaskRunner(address, options))
        except AuthenticationError as error:
            raise InputError(
                f"Ray at {address} needs its token, in ~/.ray/auth_token or RAY_AUTH_TOKEN."
            ) from error
        except Exception as error:  # Ray raises plain ones too
            hint = "" if address == LOCAL else f"; {ADDRESSES}"
            raise InputError(f"Cannot join Ray at {address} ({last_line(error)}){hint}.") from error
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray took it, but Prefect cancels with it
        yield runner
