"""The `shotseek` command. Results go to standard output, all else to standard error."""

import atexit
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import shotseek
from shotseek.cli import browsing, collecting, dres, printing, saved_concepts
from shotseek.cli.arguments import build_parser
from shotseek.cli.printing import Show
from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.progress import logging_to_standard_error
from shotseek.pipeline.doctor.diagnosis import diagnosis_lines
from shotseek.pipeline.exporting.formats import format_for
from shotseek.pipeline.exporting.request import ExportRequest


def _show(as_json: bool, result: Any, lines: Callable[[Any], Iterable[str]]) -> None:
    if as_json:
        print(json.dumps(asdict(result), indent=2, default=str))
        return
    for line in lines(result):
        print(printing.harmless(line))


def _index(show: Show, dry_run: bool, serve: bool, watch: bool, **options: Any) -> None:
    if not serve and options.keys() & {"host", "port"}:
        raise shotseek.InputError("--host and --port are for a run with --serve.")
    if dry_run and watch:
        raise shotseek.InputError("--dry-run does not index, so it cannot --watch.")
    if serve or watch:
        return _index_and_go_on(show, serve, watch, **options)
    if "rerank" in options:
        raise shotseek.InputError("--rerank is for a search, or for a run with --serve.")
    if dry_run:
        return show(shotseek.plan(**options), printing.plan_lines)
    try:
        show(shotseek.index(**options), printing.summary_lines)
    except shotseek.VideosFailed as error:
        show(error.summary, printing.summary_lines)
        raise


def _index_and_go_on(show: Show, serve: bool, watch: bool, **options: Any) -> None:
    def report(summary: shotseek.IndexSummary) -> None:
        show(summary, printing.summary_lines)
        sys.stdout.flush()  # the command goes on, and a pipe's reader is waiting

    if watch:  # which is how a service is stopped
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    if serve:
        shotseek.index_and_serve(on_indexed=report, watch=watch, **options)
    else:
        shotseek.watch(on_indexed=report, **options)


def _open(options: dict[str, Any], one_off: bool = False) -> shotseek.OpenStore:
    """It takes its own options out."""
    own = {name: options.pop(name) for name in ("store", "weights", "device") if name in options}
    return shotseek.open(**own, one_off=one_off)


def _found(
    opened: shotseek.OpenStore, query: list[str], fold: bool = False, **options: Any
) -> shotseek.Results:
    if not (
        query
        or options.keys()
        & {"like", "unlike", "picture", "vector", "fuse", "add", "said", "written"}
    ):
        raise shotseek.InputError(
            "Say what to search for: a QUERY, --said, --written, --like or --picture."
        )
    if "within" in options and "then" not in options:
        raise shotseek.InputError("--within is for a search with --then.")
    results = opened.search(" ".join(query), **options)
    if results.rewritten:
        print(printing.harmless(f"Searched for: {results.rewritten}"), file=sys.stderr)
    for note in (*results.notes, *printing.unused_lines(results)):
        print(printing.harmless(note), file=sys.stderr)
    for line in printing.confidence_lines(results, fold):
        print(printing.harmless(line), file=sys.stderr)
    if not results:
        print("No shot is left to list.", file=sys.stderr)
        for line in printing.missing_words_lines(opened.status().text, options.keys()):
            print(line, file=sys.stderr)
    return results


@contextmanager
def _not_collecting() -> Iterator[None]:
    """Looking for garbage among freshly imported modules would take a fifth of a search's time."""
    atexit.register(gc.freeze)
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_not_collecting()
def _search(show: Show, **options: Any) -> None:
    opened = _open(options, one_off=True)
    fold = "min_confidence" not in options
    results = _found(opened, fold=fold, **options)
    show(results, partial(printing.results_lines, offset=options.get("offset", 0), fold=fold))


def _export(
    show: Show,
    shots: list[str],
    picks: str | None,
    collection: str | None,
    **options: Any,
) -> None:
    out, format = options.pop("out"), options.pop("format")
    how = {name: options.pop(name) for name in ExportRequest.model_fields if name in options}
    is_piped = out == "-"
    # Mistakes are found before a slow search.
    ExportRequest.of(**how).check_fits(format_for(None if is_piped else Path(out), format))
    opened = _open(options, one_off=True)
    chosen: Iterable[shotseek.Hit | str]
    if collection is not None:
        if shots or picks is not None or options != {"query": []}:
            raise shotseek.InputError(
                "Export --collection alone, with no search and no other shot."
            )
        chosen = opened.collection(collection).hits()
        how.setdefault("name", collection)
    elif not (shots or picks or options["query"]) and options.keys() == {"query", "videos"}:
        chosen = [opened.whole(video) for video in options["videos"]]
    elif not shots and picks is None:
        chosen = _found(opened, **options)
        if not options["query"]:
            how.setdefault("marker", options.get("said") or options.get("written"))
    elif options != {"query": []}:
        raise shotseek.InputError(
            "Export a search (with -k and its other options), or --shot and --picks, but not both."
        )
    else:
        chosen = [*shots, *(() if picks is None else opened.picks(picks))]
    exported = opened.export(chosen, out, format, **how)
    with redirect_stdout(sys.stderr if is_piped else sys.stdout):
        show(exported, printing.export_lines)


def _run(show: Show, **options: Any) -> None:
    opened = _open(options)
    sys.stdout.write(opened.run(**options))


def _eval(show: Show, other: str | None, compare: str | None, **options: Any) -> None:
    evaluation = shotseek.evaluate(other=compare if other is None else other, **options)
    show(evaluation, printing.evaluation_lines)


def _fuse(show: Show, **options: Any) -> None:
    tag = {"tag": options.pop("tag")} if "tag" in options else {}
    sys.stdout.write(shotseek.format_run(shotseek.fuse_runs(**options), **tag))


def _concepts(
    show: Show, store: str | None, captions: list[str], models: list[str], k: int, **options: Any
) -> None:
    if store is None:
        found = shotseek.concept_bank(captions, **options)
    else:
        options.pop("concept_count", None)
        found = shotseek.open(store).concepts(k=k, models=models, **options)
    show(found, printing.concepts_lines)


def _status(show: Show, store: str) -> None:
    show(shotseek.open(store).status(), printing.status_lines)


def _verify(show: Show, store: str) -> None:
    show(found := shotseek.verify(store), printing.verification_lines)
    if found.faults:
        raise shotseek.StoreError(f"The store is damaged: `shotseek index` repairs {store}.")


def _gc(show: Show, store: str) -> None:
    show(shotseek.gc(store), printing.cleanup_lines)


def _doctor(show: Show, **options: Any) -> None:
    show(found := shotseek.doctor(**options), diagnosis_lines)
    if found.problems:
        raise shotseek.ShotseekError(f"Found {printing.counted(len(found.problems), 'problem')}.")


def _train(show: Show, **options: Any) -> None:
    show(shotseek.train(**options), printing.training_lines)


def _import(show: Show, **options: Any) -> None:
    show(shotseek.import_features(**options), printing.import_lines)


def _deploy(show: Show, **options: Any) -> None:
    shotseek.deploy(**options)


def _serve(show: Show, **options: Any) -> None:
    shotseek.serve(**options)


def _demo(show: Show, dir: str | None, serve: bool, port: int, **options: Any) -> None:
    from shotseek.cli.demo import run_demo

    store = run_demo(dir, **options)
    if serve:
        sys.stdout.flush()
        shotseek.serve(store, port=port, **options)


COMMANDS: dict[str, Callable[..., None]] = {
    "demo": _demo,
    "index": _index,
    "search": _search,
    "browse": browsing.browse,
    "shots": browsing.shots,
    "export": _export,
    "collection": collecting.run,
    "saved": saved_concepts.run,
    "dres": dres.run,
    "serve": _serve,
    "run": _run,
    "eval": _eval,
    "fuse": _fuse,
    "concepts": _concepts,
    "status": _status,
    "verify": _verify,
    "gc": _gc,
    "doctor": _doctor,
    "train": _train,
    "import": _import,
    "deploy": _deploy,
}


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(20_000)  # at 700, importing spends a fifth of its time looking for garbage
    options = vars(build_parser().parse_args(arguments))
    command, show = COMMANDS[options.pop("command")], partial(_show, options.pop("json", False))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a title's letters
    try:
        with logging_to_standard_error(), as_shotseek_errors():
            command(show, **options)
        sys.stdout.flush()
    except shotseek.ShotseekError as error:
        print(*map(printing.harmless, f"shotseek: {error}".split("\n")), sep="\n", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "shotseek: interrupted; the same command goes on from what was saved.", file=sys.stderr
        )
        return 130
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
