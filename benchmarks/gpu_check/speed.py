"""Time `index` with one worker and with several, and its engine against the usual scripts."""

import os
import re
import threading
import time
from pathlib import Path

import av

from benchmarks.extraction.__main__ import inside, least_cosine, trial_on
from benchmarks.extraction.trial import Trial
from benchmarks.gpu_check.inputs import backbones_of
from benchmarks.gpu_check.plan import Plan
from benchmarks.gpu_check.results import index, judged
from benchmarks.gpu_check.runner import Figures
from shotseek.pipeline.store.activity import read_activity

STEADY = (0.5, 0.95)  # the shares of the work between which all workers are loaded and busy
LOOK_SECONDS = 0.1
LEAST_COSINE = 0.95  # the scripts scale their pictures in other ways


def steady_rate(first_seen: dict[float, float]) -> float | None:
    """Shares a second, from the time at which each share was reached."""
    shares = sorted(share for share in first_seen if STEADY[0] <= share <= STEADY[1])
    if len(shares) < 3:
        return None
    return (shares[-1] - shares[0]) / (first_seen[shares[-1]] - first_seen[shares[0]])


def _index_with(workers: int, plan: Plan, seconds: float) -> Figures:
    store, is_over = f"workers-{workers}", threading.Event()
    first_seen: dict[float, float] = {}

    def watch() -> None:
        while not is_over.wait(LOOK_SECONDS):
            if activity := read_activity(plan.work / store):
                first_seen.setdefault(activity.share, time.monotonic())

    (watcher := threading.Thread(target=watch)).start()
    started = time.monotonic()
    try:
        figures = index(plan, "long", store, "vireo21", shots="msb", workers=workers)
    finally:
        is_over.set()
        watcher.join()
    rate = steady_rate(first_seen)
    return {
        "workers": workers,
        "times_real_time": seconds / (time.monotonic() - started),
        "steady_times_real_time": rate and rate * seconds,
    } | figures


def one_worker(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    return _index_with(1, plan, earlier["footage"]["long_seconds"])


def several_workers(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    return _index_with(plan.workers, plan, earlier["footage"]["long_seconds"])


def _trials(plan: Plan) -> dict[str, Trial]:
    source, weights = plan.work / "short", plan.work / "weights"
    return {
        profile: trial_on(source, backbones_of(plan, profile), weights, plan.device)
        for profile in plan.size.compared
    }


def engine(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    figures = {}
    for profile, trial in _trials(plan).items():
        ours = inside(trial, "ours").run("ours")
        rate = earlier["footage"]["short_seconds"] / ours["seconds"]
        figures[profile] = {"times_real_time": rate} | ours
    return figures


def _against(decoder: str, plan: Plan, earlier: dict[str, Figures]) -> Figures:
    figures, problems = {}, []
    for profile, trial in _trials(plan).items():
        peer = inside(trial, decoder, decoder=decoder)
        theirs = peer.run("script")
        cosines = {name: least_cosine(inside(trial, "ours"), peer, name) for name in trial.names}
        figures[profile] = {
            "speedup": theirs["seconds"] / earlier["engine"][profile]["seconds"],
            "times_real_time": earlier["footage"]["short_seconds"] / theirs["seconds"],
            "cosines": cosines,
        } | theirs
        problems += [
            f"The script's {name} features are not ours: their cosine is {cosine:.3f}."
            for name, cosine in cosines.items()
            if not cosine >= LEAST_COSINE
        ]
    return judged(figures, problems)


def script(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    return _against("decord", plan, earlier)


def lend_ffmpeg(folder: Path) -> None:
    """torchcodec looks for FFmpeg's libraries, which PyAV's wheel holds under other names."""
    folder.mkdir()
    libraries = Path(av.__file__).parents[1] / "av.libs"
    for path in libraries.glob("lib*"):
        if parts := re.match(r"(lib(?:av|sw)\w+)-\w+(\.so\.\d+)", path.name):
            (folder / "".join(parts.groups())).symlink_to(path)
    searched = [os.environ.get("LD_LIBRARY_PATH"), str(folder), str(libraries)]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, searched))


def torchcodec(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    lend_ffmpeg(plan.work / "ffmpeg")
    return _against("torchcodec", plan, earlier)
