import json
import multiprocessing

import numpy as np
import pytest
import zarr

from shotseek.pipeline.common.digests import file_sha256, keys_of
from shotseek.pipeline.common.errors import StoreError
from shotseek.pipeline.store import segments
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.log import Log
from shotseek.pipeline.store.reading import blocks_of
from shotseek.pipeline.store.store import Store

COLUMN = ColumnSpec("things", "features", 3, "float16", {"made": "here"})


@pytest.fixture
def store(tmp_path):
    return Store.open_or_create(tmp_path / "store")


def write(store, rows_by_id):
    with store.writing([COLUMN]) as writers:
        for id_, rows in rows_by_id.items():
            writers[COLUMN].add(keys_of([id_]), [id_], [len(rows)], [np.array(rows)])


def only_segment(store):
    [segment] = store.history.segments[COLUMN]
    return store.path / segment.path


def read(store, *ids):
    return [rows.tolist() for rows in store.column(COLUMN).read(keys_of(ids))]


def test_rows_come_back_by_key_across_segments_and_shards(store, monkeypatch):
    monkeypatch.setattr(segments, "CHUNK_BYTES", 24)
    monkeypatch.setattr(segments, "CHUNKS_PER_SHARD", 3)
    random = np.random.default_rng(0)
    rows = {f"shot{n}": random.integers(0, 99, (n % 17, 3)).tolist() for n in range(60)}
    write(store, dict(list(rows.items())[:40]))
    write(store, dict(list(rows.items())[40:]))
    for wanted in (random.permutation(list(rows)).tolist(), ["shot39", "shot1", "shot39"]):
        assert read(store, *wanted) == [rows[id_] for id_ in wanted]
    assert read(store, "absent") == [[]]
    assert store.column(COLUMN).has(keys_of(["absent", "shot0"])).tolist() == [False, True]


def test_a_segment_is_plain_zarr_under_a_true_seal(store):
    write(store, {"a": [[1, 2, 3]], "b": [[4, 5, 6], [7, 8, 9]]})
    folder = only_segment(store)
    group = zarr.open(folder, mode="r")
    assert (group["ids"][:].tolist(), group["offsets"][:].tolist()) == (["a", "b"], [0, 1, 3])
    assert group["values"][1:3].tolist() == [[4, 5, 6], [7, 8, 9]]
    sealed = json.loads((folder / "seal.json").read_text())["files"]
    assert sealed["values/c/0/0"]["sha256"] == file_sha256(folder / "values/c/0/0")


def test_the_first_writer_of_a_key_wins(store):
    write(store, {"a": [[1, 1, 1]]})
    write(store, {"a": [[2, 2, 2]]})
    write(store, {"b": [[3, 3, 3]], "a": [[4, 4, 4]]})
    assert read(store, "a", "b") == [[[1, 1, 1]], [[3, 3, 3]]]


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(ValueError, match="broadcast"):
        write(store, {"a": [[1, 2, 3]], "b": [[1, 2]]})
    assert store.log.last_number() == 0
    assert not list((store.path / "tmp").iterdir())


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"x")])
def test_a_lost_chunk_is_an_error_and_not_zeros(store, harm):
    write(store, {"a": [[1, 2, 3]]})
    harm(only_segment(store) / "values/c/0/0")
    with pytest.raises(StoreError, match=r"damaged: .*values/c/0/0"):
        read(store, "a")


def commit_many(path, writer):
    for number in range(25):
        Log(path).append({"writer": writer, "number": number})


def test_racing_writers_lose_no_commit(store):
    with multiprocessing.get_context("spawn").Pool(4) as pool:
        pool.starmap(commit_many, [(store.path, writer) for writer in range(4)])
    entries = sorted((entry["writer"], entry["number"]) for entry in store.log.after(0))
    assert entries == [(writer, number) for writer in range(4) for number in range(25)]


def test_a_commit_steps_past_a_number_taken_meanwhile(store, monkeypatch):
    store.log.append({"by": "the other"})
    with monkeypatch.context() as patch:
        patch.setattr(Log, "last_number", lambda _: 0)
        store.log.append({"by": "us"})
    assert list(store.log.after(0)) == [{"by": "the other"}, {"by": "us"}]


def test_a_newer_format_is_refused(store):
    (store.path / "shotseek.json").write_text('{"format": 99}')
    with pytest.raises(StoreError, match="format 99, which needs a newer shotseek"):
        Store(store.path)


def test_blocks_respect_both_limits_but_never_split_an_entry():
    blocks = blocks_of(np.array([1, 1, 1, 9, 2, 2, 1]), most_rows=4, most_entries=2)
    assert [(b.start, b.stop) for b in blocks] == [(0, 2), (2, 3), (3, 4), (4, 6), (6, 7)]
