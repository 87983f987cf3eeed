"""`make gpu-check`, at its small size on a CPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.gpu_check import __main__ as check
from benchmarks.gpu_check import plan, runner
from benchmarks.gpu_check.plan import SIZES, STEPS, Plan, Step
from benchmarks.gpu_check.results import compare
from benchmarks.gpu_check.speed import steady_rate
from tests.support.processes import wait_for

# Steps that go wrong. They lie in a file of their own, which a child imports at once.
MISHAPS = """
import os, subprocess, sys

def works(plan, earlier):
    return {"saved": (plan.work / "out.json").read_text()}

def raises(plan, earlier):
    raise ValueError("no good")

def dies(plan, earlier):
    os._exit(7)

def hangs(plan, earlier):
    sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    (plan.work / "pid").write_text(str(sleeper.pid))
    sleeper.wait()
"""


def test_every_step_passes_on_a_bare_host(server, tmp_path):
    pytest.importorskip("decord")
    command = [sys.executable, "-m", "benchmarks.gpu_check", "--device", "cpu", "--size", "small"]
    options = ["--out", tmp_path / "out.json", "--workers", "2", "--seconds", "3000"]
    bare = os.environ | {
        "PATH": str(tmp_path),
        "HF_HOME": str(tmp_path),
        "TORCH_HOME": str(tmp_path),
    }
    done = subprocess.run(
        [*command, *options], cwd=plan.ROOT, env=bare, text=True, stdout=subprocess.PIPE
    )
    assert done.returncode == 0, done.stdout

    steps = json.loads((tmp_path / "out.json").read_text())["steps"]
    assert {name: step["state"] for name, step in steps.items()} == {
        step.name: "passed" for step in STEPS if step.name != "torchcodec"
    }
    assert set(steps["weights"]["origins"].values()) == {"seeded"}
    assert steps["search"]["right"]["dual-task"] == 4
    assert set(steps["agreement"]["zero-shot"]) == {"shots", "siglip2", "pretrained", "zero-shot"}
    assert [steps[name]["decoded"] for name in ("one-worker", "several-workers")] == [
        {"cpu": 2}
    ] * 2
    ours, theirs = (steps[name]["vireo21"] for name in ("engine", "script"))
    assert theirs["speedup"] == pytest.approx(theirs["seconds"] / ours["seconds"], rel=0.02)
    assert [path.name for path in tmp_path.glob("gpu-check-*")] == []


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_a_step_that_fails_or_hangs_costs_only_itself(tmp_path, monkeypatch):
    (tmp_path / "mishaps.py").write_text(MISHAPS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(runner, "EXIT_SECONDS", 1)
    steps = [
        Step("raises", "mishaps", 300),
        Step("dies", "mishaps", 300),
        Step("needs-it", "mishaps", 300, ("dies",)),
        Step("needs-more", "mishaps", 300, (), "no-such-package"),
        Step("works", "mishaps", 300),
        Step("hangs", "mishaps", 2),
    ]
    small = Plan(tmp_path, "cpu", SIZES["small"], None, None, True, 2)
    assert not runner.run(steps, small, tmp_path / "out.json", 500)

    done = json.loads((tmp_path / "out.json").read_text())["steps"]
    assert [(each["state"], each.get("problem")) for each in done.values()] == [
        ("failed", "ValueError: no good"),
        ("failed", "Its process ended, with the code 7."),
        ("skipped", "It needs dies."),
        ("skipped", "no-such-package is not installed."),
        ("passed", None),
        ("failed", "It was stopped at its limit of 2 s."),
    ]
    meanwhile = json.loads(done["works"]["saved"])["steps"]
    assert (meanwhile["raises"], meanwhile["works"]) == (done["raises"], {"state": "started"})
    wait_for(lambda: not is_running((tmp_path / "pid").read_text()), "the step's own child to end")


def test_missing_packages_are_named_before_any_is_imported(tmp_path):
    command = [sys.executable, "-S", "-m", "benchmarks.gpu_check", "--out", tmp_path / "out.json"]
    done = subprocess.run(command, cwd=plan.ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    assert {"torch", "prefect", "av", "faiss-cpu", "transformers"} < set(done.stderr.split())
    assert "torchcodec is missing" in done.stdout


def test_chosen_steps_bring_those_that_they_need():
    names = [step.name for step in check.chosen_steps(["script"], "cuda")]
    assert names == ["machine", "footage", "weights", "engine", "script"]


def test_swapped_shots_are_no_agreement_however_alike_all_features_are():
    random = np.random.default_rng(0)
    rows = [{"net": 100 + random.normal(size=64), "model": random.normal(size=4)} for _ in range(9)]
    theirs = dict(enumerate(rows))
    assert "problem" not in compare(theirs, theirs, ["net"])
    swapped = compare(theirs | {0: rows[1], 1: rows[0]}, theirs, ["net"])
    assert swapped["net"]["cosine"] > 0.999
    assert "centred_cosine of net" in swapped["problem"]
    assert "score_correlation of model" in swapped["problem"]
    assert "same_shots" in compare(dict(enumerate(rows[:5])), theirs, ["net"])["problem"]


def test_the_steady_rate_leaves_out_the_start_and_the_end():
    assert steady_rate({0: 0, 0.1: 50, 0.5: 60, 0.7: 62, 0.9: 64, 1: 99}) == pytest.approx(0.1)
    assert steady_rate({0: 0, 0.5: 1, 1: 2}) is None
