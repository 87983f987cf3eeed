"""Index, train and search on a GPU, compare the results with the CPU's, and time extraction.

It needs no network, no FFmpeg program and no sample data. See docs/gpu.md.
"""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.gpu_check import plan, runner
from benchmarks.gpu_check.plan import SIZES, STEPS, USUAL_SECONDS, Plan, Step


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/gpu-check.json"))
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--size", choices=list(SIZES), default="full")
    parser.add_argument("--data", type=Path, help="if it holds open-videos, they are the footage")
    parser.add_argument("--weights", type=Path, help="a folder of some, as `index` takes")
    parser.add_argument("--seeded", action="store_true", help="pass over downloaded weights")
    parser.add_argument("--workers", type=int, default=3, help="for the step several-workers")
    parser.add_argument(
        "--seconds", type=float, default=USUAL_SECONDS, help="the limit for the whole check"
    )
    parser.add_argument(
        "--steps",
        nargs="+",
        metavar="STEP",
        choices=[step.name for step in STEPS],
        help="only these, and those that they need: %(choices)s",
    )
    options = parser.parse_args(arguments)
    if options.weights and not options.weights.is_dir():
        parser.error(f"the weights folder {options.weights} does not exist")
    if options.workers < 2:
        parser.error("--workers must be 2 or more")
    if options.device == "cpu" and "torchcodec" in (options.steps or ()):
        parser.error("the step torchcodec needs a GPU")
    return options


def chosen_steps(names: Sequence[str] | None, device: str) -> list[Step]:
    wanted = set(names or (s.name for s in STEPS if device == "cuda" or s.name != "torchcodec"))
    for step in reversed(STEPS):
        if step.name in wanted:
            wanted.update(step.after)
    return [step for step in STEPS if step.name in wanted]


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    steps, out = chosen_steps(options.steps, options.device), options.out.absolute()
    for step in steps:
        if step.package and not plan.is_installed(step.package):
            print(f"{step.package} is missing, so the step {step.name} cannot pass.", flush=True)
    if missing := plan.missing_packages():
        print(f"{sys.executable} lacks these packages: {' '.join(missing)}", file=sys.stderr)
        print("docs/gpu.md says how to bring them to a host with no network.", file=sys.stderr)
        return 1

    out.parent.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to tidy up
    with TemporaryDirectory(
        prefix="gpu-check-", dir=out.parent, ignore_cleanup_errors=True
    ) as work:
        # The user's own Prefect history and caches are left alone.
        os.environ.update(
            HF_HUB_OFFLINE="1", PREFECT_HOME=f"{work}/prefect", SHOTSEEK_CACHE=f"{work}/cache"
        )
        size, seeded = SIZES[options.size], options.seeded
        whole = Plan(
            Path(work), options.device, size, options.data, options.weights, seeded, options.workers
        )
        passed = runner.run(steps, whole, out, options.seconds)
    print(f"The check {'passed' if passed else 'did not pass'}. Its figures are in {out}.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
