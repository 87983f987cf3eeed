"""FAISS never starts OpenMP's threads, which on macOS would crash beside torch's."""

import ctypes
import os
import re
import sys
from pathlib import Path

import pytest
import torch

from shotseek.indexes import building, embeddings
from shotseek.operating_system import allow_two_openmp_runtimes
from tests.indexes.test_model_index import KEYS, QUERIES, build
from tests.support.processes import run

# These have no parallel loop. All others must be called in a scanning thread.
SERIAL = re.compile(
    r".*_(swiginit|size|data)|(new|delete)_.*|(rev_)?swig_ptr|memcpy|omp_get_max_threads"
    r"|(read|write)_index|ScalarQuantizer_select_InvertedListScanner|InvertedListScanner_.*"
)


@pytest.mark.parametrize("is_quick", [True, False])
def test_faiss_does_its_work_in_the_scanning_threads(tmp_path, monkeypatch, is_quick):
    monkeypatch.setattr(building, "MOST_EXACT_ROWS", 100)
    if not is_quick:
        for trial in ("_can_stream", "_can_scan"):
            monkeypatch.setattr(embeddings, trial, lambda: False)
    called_here = set()

    def note(frame, event, function):
        if event == "c_call" and "swigfaiss" in (function.__module__ or ""):
            called_here.add(function.__name__)

    sys.setprofile(note)
    try:
        index, _ = build(tmp_path / "index", KEYS[:300])
        index.cosines(QUERIES[0])
        index.cosines_at(QUERIES[0], KEYS[:20].astype(int))
    finally:
        sys.setprofile(None)
    assert "read_index" in called_here
    assert [name for name in called_here if not SERIAL.fullmatch(name)] == []


def test_a_scanning_thread_gives_faiss_one_thread_and_the_caller_keeps_its_own():
    script = (
        "from shotseek.indexes.threads import cores, on_one_thread, side_by_side\n"
        "print(on_one_thread(cores), {*side_by_side(lambda _: cores(), range(50))}, cores())"
    )
    result = run("python", "-c", script, env=os.environ | {"OMP_NUM_THREADS": "3"})
    assert result.stdout.split() == ["1", "{1}", "3"], result.stderr


@pytest.mark.parametrize("system", ["darwin", "linux"])
def test_on_a_mac_torchs_runtime_is_loaded_first_and_a_second_is_allowed(monkeypatch, system):
    loaded = []
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", environment := {})
        patch.setattr(sys, "platform", system)
        patch.setattr(ctypes, "CDLL", lambda path, mode: loaded.append(Path(path)))
        allow_two_openmp_runtimes()
    on_mac = {"KMP_DUPLICATE_LIB_OK": "TRUE"}, [Path(torch.__file__).parent / "lib/libomp.dylib"]
    assert (environment, loaded) == (on_mac if system == "darwin" else ({}, []))
