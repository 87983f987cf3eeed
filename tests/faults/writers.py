"""Real processes that write to a store, for the tests to kill."""

import itertools
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import torch

import shotseek
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing import housekeeping
from shotseek.pipeline.indexing.stages import file_texts, plan
from shotseek.pipeline.indexing.stages.extract import extract_batch, extract_here
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.pipeline.indexing.worker.engines import Setup
from shotseek.pipeline.indexing.worker.extracting import rehearse
from shotseek.pipeline.indexing.worker.headers import read_container
from tests.support.probes import PROBES
from tests.support.runs import run_index

# Forks of one process that has imported torch start at once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "shotseek.extractors.engine", "timm"])

CHANGES = ("open", "os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir", "os.truncate")


class Writer:
    """Runs `index` and then `gc`, and tells of each step that it has acknowledged."""

    def __init__(self, archive, *, die_at=None, every_change=False, supervised=False):
        self._news, tell = PROCESSES.Pipe(duplex=False)
        where = (archive.source, archive.store, archive.options | {"allow_removal": True})
        arguments = (tell, *where, die_at, every_change, supervised)
        self._process = PROCESSES.Process(target=_write, args=arguments, daemon=True)
        self._process.start()
        tell.close()
        self.extracted, self.summary = set(), None

    def wait_until_ready(self):
        assert self._news.recv() == ("ready", None)

    def kill(self):
        self._process.kill()

    def was_killed(self):
        """Waits for its end."""
        with suppress(EOFError), self._news:
            while True:
                kind, content = self._news.recv()
                if kind == "extracted":
                    self.extracted.update(content)
                elif kind == "published":
                    self.summary = content
        self._process.join()
        assert self._process.exitcode in (0, -signal.SIGKILL)
        return self._process.exitcode != 0


def _write(tell, source, store, options, die_at, every_change, supervised):
    torch.set_num_threads(1)
    BACKBONES.update(PROBES)
    # So that a few videos make several commits and a compaction.
    plan.BATCH_VIDEOS, housekeeping.MOST_SMALL_SEGMENTS = 1, 2
    if supervised:  # started first, or most moments would fall in its import of torch
        probes, machine = [PROBES["number"]], Machine(Path(options["weights"]))
        supervisor.call(rehearse, probes, Setup.find(probes, machine))
    else:
        plan.read_lengths = lambda paths: {}  # these would start the worker
        file_texts.read_containers = lambda paths, _: {path: read_container(path) for path in paths}
    if die_at is not None:
        _die_before(die_at, str(store), every_change)
    tell.send(("ready", None))

    def on_batch(batch):
        tell.send(("extracted", [work.video.id for work in batch.work]))

    extract = extract_batch if supervised else extract_here
    tell.send(("published", run_index(source, store, extract, on_batch, **options)))
    shotseek.gc(store)


def _die_before(step, store, every_change):
    """A step moves something into or out of `tmp`, or with `every_change` alters any file.

    What happens deep in a draft is left out, since all such moments leave the same behind.
    """
    steps, drafts = itertools.count(), f"{store}/tmp/"

    def hook(event, arguments):
        if event not in CHANGES or (event == "open" and not arguments[2] & os.O_ACCMODE):
            return
        paths = [str(each) for each in arguments[:2]]
        crosses = event in ("os.rename", "os.link") and sum(drafts in p for p in paths) == 1
        is_shallow = paths[0].startswith(store) and paths[0].removeprefix(drafts).count("/") < 2
        is_step = crosses or (every_change and is_shallow and not _exists_already(event, paths[0]))
        if is_step and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def _exists_already(event, path):
    return event == "os.mkdir" and os.path.isdir(path)
