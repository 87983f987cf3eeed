"""Find out what this machine would run shotseek on, and what is wrong with it."""

import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from shotseek.operating_system import CODE_FOLDER
from shotseek.pipeline.doctor import trials
from shotseek.pipeline.doctor.diagnosis import Diagnosis, Faiss, Gpu, PyAV, Torch, Weights
from shotseek.pipeline.doctor.sources import try_source

TRIAL_SECONDS = 300  # a first import of torch from a network disk takes minutes
NVDEC_CAUSE = (
    "In a container the likely cause is that the `video` driver capability is missing: "
    "set NVIDIA_DRIVER_CAPABILITIES=compute,utility,video."
)


def examine(weights: Path | None, device: str = "auto", sources: Sequence[str] = ()) -> Diagnosis:
    """Downloads nothing. Having no GPU is not a problem."""
    problems: list[str] = []

    def attempt(part: str, trial: trials.Trial, *arguments: Any, cause: str = "") -> dict[str, Any]:
        found = run_trial(trial, *arguments)
        if "failure" in found:
            problems.append(f"{part} does not work ({found['failure']}). {cause}".strip())
            return {}
        problems.extend(found.pop("problems", []))
        return found

    torch = attempt("torch", trials.try_torch, device)
    pyav = attempt("PyAV", trials.try_pyav, None)
    nvdec = None
    if pyav and (gpu := torch.get("gpu")) is not None:
        nvdec = bool(attempt("NVDEC", trials.try_pyav, gpu, cause=NVDEC_CAUSE))
    decord = attempt("decord", trials.try_decord)
    faiss = attempt("FAISS", trials.try_faiss)
    if all(any(distributions(name=name)) for name in ("faiss-cpu", "faiss-gpu")):
        problems.append(
            "faiss-cpu and faiss-gpu are both installed, and overwrite each other's files: "
            "uninstall both, then install one, as `make setup-gpu` does."
        )
    found = attempt("Finding weights", trials.find_all_weights, weights and str(weights.absolute()))
    tried = [*map(try_source, sources)]
    problems += [each.advice for each in tried if each.advice]
    return Diagnosis(
        torch=Torch(torch["version"], torch["cuda"]) if torch else None,
        gpus=[Gpu(**each) for each in torch.get("gpus", [])],
        device=torch.get("device"),
        precision=torch.get("precision"),
        pyav=PyAV(**pyav) if pyav else None,
        nvdec=nvdec,
        decord=decord.get("version"),
        faiss=Faiss(**faiss) if faiss else None,
        weights=[Weights(**each) for each in found.get("weights", [])],
        problems=problems,
        open_clip=next((each.version for each in distributions(name="open_clip_torch")), None),
        sources=tried,
    )


def run_trial(trial: trials.Trial, *arguments: Any) -> dict[str, Any]:
    """In a process of its own, since a broken native library may crash or hang, not raise."""
    try:
        child = subprocess.run(
            [sys.executable, "-m", trials.__name__, trial.__name__, json.dumps(arguments)],
            cwd=CODE_FOLDER,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TRIAL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return {"failure": f"no answer in {TRIAL_SECONDS} s"}
    if child.returncode < 0:
        return {"failure": f"it crashed: {signal.strsignal(-child.returncode)}"}
    if child.returncode or not child.stdout:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return {"failure": said or f"it exited with status {child.returncode}"}
    return json.loads(child.stdout)
