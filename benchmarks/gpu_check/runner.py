"""Run the steps in a child process, which is killed and replaced if one outlasts its limit."""

import json
import multiprocessing
import os
import pkgutil
import signal
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from benchmarks.gpu_check.plan import USUAL_SECONDS, Plan, Step, is_installed

Figures = dict[str, Any]  # those of a step that fails have a "problem"

SECONDS_BETWEEN_SIGNS = 15
EXIT_SECONDS = 3


def _serve(connection: Connection, plan: Plan) -> None:
    os.setsid()  # so that all that it starts can be killed with it
    with suppress(EOFError, BrokenPipeError):
        while True:
            step, earlier = connection.recv()
            try:
                function = pkgutil.resolve_name(f"{step.module}:{step.name.replace('-', '_')}")
                connection.send(function(plan, earlier))
            except Exception as error:
                traceback.print_exc()
                connection.send({"problem": f"{type(error).__name__}: {error}"})


class Child:
    """It lasts from step to step, which saves each the time of importing torch and Prefect."""

    def __init__(self, plan: Plan) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(target=_serve, args=(theirs, plan))
            self._process.start()

    def do(self, step: Step, earlier: dict[str, Figures], seconds: float) -> Figures:
        started = time.monotonic()
        try:
            self._connection.send((step, earlier))
            while (left := started + seconds - time.monotonic()) > 0:
                if self._connection.poll(min(left, SECONDS_BETWEEN_SIGNS)):
                    return self._connection.recv()
                print(f"{step.name}: running for {time.monotonic() - started:.0f} s", flush=True)
        except (EOFError, OSError):
            self._process.join(EXIT_SECONDS)
            return {"problem": f"Its process ended, with the code {self._process.exitcode}."}
        return {"problem": f"It was stopped at its limit of {seconds:.0f} s."}

    def stop(self) -> None:
        """If it is idle, it ends by itself."""
        self._connection.close()
        self._process.join(EXIT_SECONDS)
        assert self._process.pid
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()  # it may not have a group yet
        self._process.join()


def _obstacle(step: Step, done: dict[str, Figures], seconds_left: float) -> str | None:
    if step.package and not is_installed(step.package):
        return f"{step.package} is not installed."
    if lacking := [name for name in step.after if done[name]["state"] != "passed"]:
        return f"It needs {' and '.join(lacking)}."
    return "No time was left." if seconds_left <= 0 else None


def run(steps: Sequence[Step], plan: Plan, out: Path, seconds: float) -> bool:
    """Says whether all passed. More `seconds` than usual stretch each step's limit alike."""
    done: dict[str, Figures] = {step.name: {"state": "not run"} for step in steps}
    began, child = time.monotonic(), None

    def save() -> bool:
        passed = all(each["state"] == "passed" for each in done.values())
        report = {"passed": passed, "seconds": time.monotonic() - began, "steps": done}
        (draft := out.with_suffix(".draft")).write_text(_as_json(report, indent=1))
        draft.replace(out)
        return passed

    try:
        for number, step in enumerate(steps, start=1):
            started = time.monotonic()
            limit = min(step.seconds * max(1, seconds / USUAL_SECONDS), began + seconds - started)
            if obstacle := _obstacle(step, done, limit):
                done[step.name] = {"state": "skipped", "problem": obstacle}
            else:
                print(f"[{number}/{len(steps)}] {step.name}, in at most {limit:.0f} s", flush=True)
                done[step.name] = {"state": "started"}
                save()
                child = child or Child(plan)
                figures = child.do(step, done, limit)
                state = "failed" if "problem" in figures else "passed"
                done[step.name] = {"state": state, "seconds": time.monotonic() - started} | figures
                if state == "failed":  # CUDA may not recover from an error
                    child.stop()
                    child = None
            save()
            print(f"{step.name}: {_as_json(done[step.name])}", flush=True)
    finally:
        if child:
            child.stop()
    for name, figures in done.items():
        if figures["state"] != "passed":
            print(f"{name} {figures['state']}. {figures['problem']}")
    return save()


def _as_json(figures: Figures, indent: int | None = None) -> str:
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 4))
    return json.dumps(rounded, indent=indent)
