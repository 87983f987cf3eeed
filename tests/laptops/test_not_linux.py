"""What macOS and an exFAT drive lack is taken away. None of this has run on a Mac."""

import errno
import os
import re
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import shotseek
from shotseek import operating_system
from shotseek.indexes import building
from shotseek.indexes.arrays import new_array
from shotseek.pipeline.store import seals
from shotseek.pipeline.store.locks import share, take
from shotseek.pipeline.store.log import write_once
from tests.indexes.test_model_index import KEYS, QUERIES, build
from tests.support.processes import run
from tests.support.videos import write_video

ROOT = Path(__file__).parents[2]
SCRIPT = """
import os, sys
import shotseek
from shotseek.extractors.backbones.catalogue import BACKBONES
from tests.support.probes import PROBES

assert not hasattr(os, "sched_getaffinity")
BACKBONES.update(PROBES)
shotseek.index("videos", "store", models=sys.argv[1], weights=sys.argv[2], strict=True)
with shotseek.open("store") as store:
    store.export(store.search("red", k=1).hits, "picks.csv")
"""


def refusing(code):
    def call(*_):
        raise OSError(code, os.strerror(code))

    return call


def test_a_folder_is_indexed_searched_and_exported(trained, weights, tmp_path):
    (tmp_path / "videos").mkdir()
    write_video(tmp_path / "videos/home.mp4", [("blue", 15), ("red", 15), ("green", 15)])
    (tmp_path / "script.py").write_text(SCRIPT)
    path = os.pathsep.join(map(str, [Path(__file__).with_name("not_linux"), ROOT]))
    environment = os.environ | {"PYTHONPATH": path, "NOT_LINUX_LOG": str(tmp_path / "started")}
    result = run("python", "script.py", trained.model, weights(), cwd=tmp_path, env=environment)
    assert result.returncode == 0, result.stderr
    assert "worker.child" in (tmp_path / "started").read_text()
    with shotseek.open(tmp_path / "store") as store:
        assert [hit.shot for hit in store.picks(tmp_path / "picks.csv")] == ["home_2"]
    assert not shotseek.verify(tmp_path / "store").faults


def test_one_module_names_what_only_linux_has():
    particular = re.compile(r"fallocate|sched_[gs]et|fcntl|/proc\b|mallo|ru_maxrss|os\.link\b")
    folders = ("shotseek", "flows", "pipeline", "extractors", "indexes", "benchmarks")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    assert [p.name for p in files if particular.search(p.read_text())] == ["operating_system.py"]


@pytest.mark.parametrize("lacking", ["the system", "the drive"])
def test_an_array_has_its_room_with_no_fallocate(tmp_path, monkeypatch, lacking):
    monkeypatch.setattr(os, "posix_fallocate", refusing(errno.EOPNOTSUPP), raising=False)
    if lacking == "the system":
        monkeypatch.delattr(os, "posix_fallocate")
    array = new_array(path := tmp_path / "a.npy", np.uint8, 2_500_000)
    assert path.stat().st_blocks * 512 >= path.stat().st_size
    array[-1] = 7
    array.flush()
    assert (np.load(path).shape, np.load(path).sum()) == ((2_500_000,), 7)


def test_locks_with_and_without_fcntl_exclude_each_other(tmp_path, monkeypatch):
    with share(tmp_path / "lock", create=True):
        monkeypatch.setattr(operating_system, "fcntl", None)
        assert take(tmp_path / "lock") is None
        share(tmp_path / "lock").close()
    with take(tmp_path / "lock"):
        monkeypatch.undo()
        assert take(tmp_path / "lock") is None


def test_one_writer_wins_with_no_hard_links(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "link", refusing(errno.EPERM))
    rename = Path.rename

    def slowly(*paths):  # which gives the others time to find the place empty too
        time.sleep(0.05)
        return rename(*paths)

    monkeypatch.setattr(Path, "rename", slowly)
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: write_once(tmp_path / "entry", {"n": n}, tmp_path), range(8)))
    assert won.count(True) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == [f'{{"n": {won.index(True)}}}']


def test_an_index_is_extended_with_no_hard_links(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "MOST_EXACT_ROWS", 100)
    first, _ = build(tmp_path / "first", KEYS[:500])
    monkeypatch.setattr(os, "link", refusing(errno.ENOTSUP))
    second, read = build(tmp_path / "second", KEYS[:510], tmp_path / "first")
    assert read == set(KEYS[500:510].tolist())
    assert np.array_equal(second.cosines(QUERIES[0]).values[:500], first.cosines(QUERIES[0]).values)


def test_the_finders_files_are_no_part_of_a_seal(tmp_path):
    (draft := tmp_path / "draft").mkdir()
    for name in ("values", "._values"):
        (draft / name).write_text("12345")
    seals.seal_and_move(draft, sealed := tmp_path / "sealed")
    (sealed / "._values").unlink()
    seals.check_hashes(sealed)
    assert seals.sealed_bytes(sealed) == 5


@pytest.mark.parametrize(("system", "unit"), [("darwin", 1), ("linux", 1024)])
def test_memory_is_measured_with_no_proc(tmp_path, monkeypatch, system, unit):
    monkeypatch.setattr(operating_system, "PROCESS", tmp_path)
    monkeypatch.setattr(sys, "platform", system)
    peak = unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert operating_system.own_memory_bytes() == pytest.approx(peak, rel=0.05)
