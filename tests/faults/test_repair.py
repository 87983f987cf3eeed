"""`verify` finds damage, and `index` mends it."""

import gc
import shutil
from functools import partial

import numpy as np
import pytest

import shotseek
from shotseek.pipeline.indexing import extraction
from tests.support.runs import run_index, same


def flip_a_bit(path, at=12):
    content = bytearray(path.read_bytes())
    content[min(at, len(content) - 1)] ^= 1
    path.write_bytes(content)


HARMS = {
    "flip": flip_a_bit,
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "delete": lambda path: shutil.rmtree(path) if path.is_dir() else path.unlink(),
}


@pytest.fixture(scope="module")
def built(new_archive):
    archive = new_archive()
    for name, clip in (("a", 0), ("b", 1)):
        archive.put(**{name: clip})
        archive.index()
    shutil.copytree(archive.store, archive.folder / "sound")
    return archive, archive.contents()


@pytest.fixture
def archive(built):
    shutil.rmtree(built[0].store)
    shutil.copytree(built[0].folder / "sound", built[0].store)
    return built[0]


def harm(archive, how, pattern):
    with shotseek.open(archive.store) as opened:
        generation = opened._generation.folder.name
    HARMS[how](path := archive.folders(pattern.replace("LATEST", generation))[0])
    return path.relative_to(archive.store).as_posix()


@pytest.mark.parametrize(
    ("how", "pattern", "decoded"),
    [
        ("flip", "segments/number-*/*/values/c/0/0", 1),
        ("cut", "segments/colour-*/*/keys/c/0", 1),
        ("delete", "segments/colour-*/*", 1),
        ("delete", "segments/number-*", 2),
        ("flip", "segments/spans-*/*/seal.json", 1),
        ("flip", "segments/thumbnails-*/*/values/zarr.json", 1),
        ("delete", "segments/embeddings-*/*/values/c/0/0", 0),
        ("flip", "segments/concepts-*/*/offsets/c/0", 0),
        ("flip", "generations/LATEST/*/embeddings.faiss", 0),
        ("flip", "generations/LATEST/manifest.json", 0),
        ("delete", "generations/LATEST", 0),
        ("flip", "models/*/weights.safetensors", 0),
    ],
)
def test_verify_names_the_damage_and_index_redoes_only_that(
    cli, archive, built, how, pattern, decoded
):
    harmed = harm(archive, how, pattern)
    for _ in range(2):  # noting the damage must not hide it
        result = cli("verify", "--store", archive.store, "--json")
        assert result.code == 1
        assert any(harmed.rpartition("/")[0] in fault["path"] for fault in result.json()["faults"])
    summary = archive.index()
    assert (summary.repaired > 0, sum(summary.decoded.values())) == (True, decoded)
    assert summary.published == pattern.startswith("generations")
    archive.check_equals(built[1])
    assert cli("verify", "--store", archive.store).code == 0
    assert not archive.index().repaired


def test_index_mends_a_lost_file_without_being_told(archive, built):
    harm(archive, "delete", "segments/number-*/*/values/c/0/0")
    assert run_index(None, archive.store).repaired == 1
    archive.check_equals(built[1])


def test_a_search_refuses_an_index_that_failed(archive):
    harm(archive, "flip", "generations/LATEST/*/concepts/scores.npy")
    shotseek.verify(archive.store)
    with pytest.raises(shotseek.StoreError, match="failed `shotseek verify`"):
        shotseek.open(archive.store).search("red")


def test_a_flipped_bit_is_never_read_as_data_nor_given_a_new_seal(archive):
    harm(archive, "flip", "segments/number-*/*/values/c/0/0")
    with pytest.raises(shotseek.StoreError, match="is unreadable"):
        archive.contents()
    with pytest.raises(shotseek.StoreError, match="has changed"):
        shotseek.gc(archive.store)


def test_a_file_restored_from_a_backup_needs_no_repair(archive):
    path = harm(archive, "flip", "segments/number-*/*/values/c/0/0")
    assert shotseek.verify(archive.store).faults
    shutil.copyfile(archive.folder / "sound" / path, archive.store / path)
    assert not shotseek.verify(archive.store).faults
    assert not archive.index().repaired


def test_a_repair_that_was_stopped_still_fails_verify(archive):
    harm(archive, "delete", "segments/number-*/*")
    with pytest.raises(ZeroDivisionError):
        archive.index(extract=lambda *_: 1 / 0)
    assert [fault.reason for fault in shotseek.verify(archive.store).faults] == [
        "lacks 2 of its shots"
    ]


def test_a_damaged_model_asks_for_its_original(archive):
    harm(archive, "cut", "models/*/model.json")
    with pytest.raises(shotseek.ModelError, match="name the models again with --model"):
        run_index(None, archive.store)


def test_verify_while_a_model_is_being_replaced_does_not_condemn_the_new_one(
    archive, built, monkeypatch
):
    harm(archive, "delete", "models/*/model.json")
    survey = extraction.survey
    monkeypatch.setattr(
        extraction, "survey", lambda *a: shotseek.verify(archive.store) and survey(*a)
    )
    archive.index()
    assert same(archive.contents(), built[1])


def lose_the_last_entry(store):
    max((store / "log").iterdir()).unlink()


def lose_log_and_head(store):
    shutil.rmtree(store / "log")
    (store / "head").unlink()


def change_an_entry(store):
    path = store / "log/00000002.json"
    path.write_text(path.read_text().replace('"width": 2', '"width": 3'))


@pytest.mark.parametrize("mishap", [lose_the_last_entry, lose_log_and_head, change_an_entry])
def test_a_damaged_log_loses_nothing_even_with_no_checkpoint(archive, built, mishap):
    shutil.rmtree(archive.store / "checkpoints")
    mishap(archive.store)
    before = archive.folders("segments/*/*")
    assert archive.index().decoded == {}
    assert archive.folders("segments/*/*") == before
    shotseek.gc(archive.store)
    archive.check_equals(built[1])


def test_a_users_own_folder_in_the_store_is_left_alone(archive):
    (mine := archive.store / "models/my-run").mkdir()
    shotseek.gc(archive.store)
    assert mine.exists()


@pytest.fixture
def import_(new_archive):
    """A store of the imported shots `a` and `b`, and the import that made it."""
    archive = new_archive()
    (archive.folder / "id.txt").write_text("a\nb\n")
    np.save(archive.folder / "features.npy", np.array([[1000.0], [2000]]))
    options = {"backbone": "number", "rows": "shots", "weights": archive.options["weights"]}
    again = partial(shotseek.import_features, archive.folder, archive.store, **options)
    again()
    return archive, again


@pytest.mark.parametrize(
    "pattern",
    [
        "segments/number-*/*/values/c/0/0",
        "segments/imported-*/*/ids/c/0",
        "generations/*/videos.json",
    ],
)
def test_imported_data_is_mended_by_importing_again(import_, pattern, server):
    archive, import_again = import_
    harm(archive, "flip", pattern)
    assert shotseek.verify(archive.store).faults
    if pattern.startswith("segments"):
        with pytest.raises(shotseek.StoreError, match="holds imported data"):
            shotseek.index(None, archive.store)
        assert archive.folders(pattern)
    import_again()
    assert not shotseek.verify(archive.store).faults
    assert shotseek.open(archive.store).features("number", "b").tolist() == [[2000]]


def test_giving_up_who_took_which_import_gives_no_video_anothers_features(import_):
    archive, _ = import_
    archive.put(a=0, b=1)
    archive.index()
    archive.put(a=5)
    harm(archive, "delete", "segments/adopted-*/*")
    with pytest.raises(shotseek.StoreError, match="--allow-removal"):
        archive.index()
    assert archive.index(allow_removal=True).shots == 2
    assert shotseek.open(archive.store).features("number", "a")[0] == 506


def test_a_repair_leaves_no_generation_in_use(archive):
    harm(archive, "delete", "segments/embeddings-*/*/values/c/0/0")
    gc.disable()  # so that only a reference cycle could keep one
    try:
        assert archive.index().repaired == 1
        assert not shotseek.gc(archive.store).in_use
    finally:
        gc.enable()
