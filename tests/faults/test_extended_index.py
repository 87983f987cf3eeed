"""The index of a large collection, which generations share, on a few videos."""

import pytest

import shotseek
from shotseek.indexes import building
from tests.faults.test_repair import flip_a_bit


@pytest.fixture
def archive(archive, monkeypatch):
    monkeypatch.setattr(building, "MOST_EXACT_ROWS", 16)
    monkeypatch.setattr(building, "MOST_CHANGE", 0.35)
    archive.put(**{f"v{clip}": clip for clip in range(10)})
    archive.index()
    archive.remove("v3")
    archive.put(added=11)
    archive.index()
    return archive


def test_an_extended_index_equals_a_fresh_one_also_after_gc(archive, cli):
    first, second = archive.folders("generations/*/*/embeddings.faiss")
    assert first.samefile(second)
    shotseek.gc(archive.store)
    archive.check_equals(archive.fresh())
    query = ("search", "red NOT a blue wall", "--store", archive.store, "--json", "-k", 4)
    scores = [[h["score"] for h in cli(*query, *f).json()["hits"]] for f in ([], ["--exact"])]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)


def test_damage_to_the_base_is_not_sealed_into_the_next_generation(archive):
    flip_a_bit(archive.folders("generations/*/*/keys.npy")[0], at=-1)
    archive.move("v1", "moved")
    archive.index()
    [fault] = shotseek.verify(archive.store).faults
    assert fault.path.endswith("keys.npy")
    archive.index()
    archive.check_equals(archive.fresh())
