"""Check the Compose files as Compose itself reads them. The arguments are its command."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

DOCKER = Path(__file__).resolve().parents[1] / "docker"
NEEDED = {"SHOTSEEK_SOURCE": "/my videos", "SHOTSEEK_DB_PASSWORD": "p@ss:/ word"}
DEPLOY = ["shotseek", "deploy", "/videos", "--store", "/data/store", "--profile", "vireo21"]


def config(variables: dict[str, str], *more_files: str) -> subprocess.CompletedProcess[str]:
    files = [f"--file={DOCKER / name}" for name in ("compose.yaml", *more_files)]
    others = {name: value for name, value in os.environ.items() if "SHOTSEEK" not in name}
    options = [*files, "--profile=search", f"--env-file={os.devnull}"]
    command = [*sys.argv[1:], *options, "config", "--format=json"]
    return subprocess.run(command, env=others | variables, capture_output=True, text=True)


def services(variables: dict[str, str], *more_files: str) -> dict[str, Any]:
    result = config(NEEDED | variables, *more_files)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def main() -> None:
    on_gpu, on_cpu = services({}), services({}, "compose.cpu.yaml")
    worker = on_gpu["worker"]

    ports = [port for service in on_gpu.values() for port in service.get("ports", [])]
    published = sorted((port.get("host_ip"), port["target"]) for port in ports)
    assert published == [("127.0.0.1", 4200), ("127.0.0.1", 8321)], ports
    (device,) = worker.pop("deploy")["resources"]["reservations"]["devices"]
    assert {"gpu", "compute", "video"} <= set(device["capabilities"]), device
    assert on_cpu == on_gpu, "compose.cpu.yaml should take the GPU away and change nothing else"

    (source,) = (volume for volume in worker["volumes"] if volume["target"] == "/videos")
    assert (source["source"], source.get("read_only")) == ("/my videos", True), source
    for name, service in on_gpu.items():
        assert "healthcheck" in service, f"{name} has no health check"

    search = services({"SHOTSEEK_TOKEN": "a-token"})["search"]
    given = {name: value for name, value in search["environment"].items() if value}
    assert given == {"SHOTSEEK_TOKEN": "a-token"}, search["environment"]
    assert search["profiles"] == ["search"], "the first `up --wait` would fail on an empty store"
    written = [volume["target"] for volume in search["volumes"] if not volume.get("read_only")]
    assert source in search["volumes"], search["volumes"]
    assert written == ["/data", "/cache"], written
    assert not search["networks"].keys() & on_gpu["server"]["networks"].keys(), search["networks"]

    assert worker["command"] == DEPLOY, worker["command"]
    options = {"SHOTSEEK_CRON": "0 3 * * *", "SHOTSEEK_OPTIONS": "--model '/data/my model'"}
    command = services(options)["worker"]["command"]
    assert command == [*DEPLOY, "--cron", "0 3 * * *", "--model", "/data/my model"], command

    for name in NEEDED:
        result = config(NEEDED | {name: ""})
        assert result.returncode != 0, f"{name} should have no default"
        assert name in result.stderr, result.stderr


if __name__ == "__main__":
    main()
