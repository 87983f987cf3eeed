import pickle
import shutil

import pytest

import shotseek
from shotseek.flows import extract as flow
from shotseek.pipeline.indexing.stages import plan
from shotseek.pipeline.indexing.worker import engines, supervisor
from tests.support.probes import PROBES
from tests.support.processes import run
from tests.support.videos import write_msb, write_v3c, write_video


@pytest.fixture
def source(tmp_path):
    write_video(tmp_path / "in/a.mp4", [("red", 25), ("blue", 25)])
    write_video(tmp_path / "in/b.mp4", [("green", 25)], first=100)
    return tmp_path / "in"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def only_to_release(worker, request, hear):
    assert pickle.loads(request)[1] is engines.release, "the worker was given work"


def test_a_bare_rerun_remembers_the_settings_and_changes_nothing(index, source, store, monkeypatch):
    first = index(source, store, backbones="number", shots="whole")
    before = files(store)
    monkeypatch.setattr(supervisor.Worker, "call", only_to_release)
    again = shotseek.index(None, store)
    assert (first.published, first.generation, first.shots) == (True, 1, 2)
    assert (again.published, again.generation, again.decoded) == (False, 1, {})
    assert files(store) == before


def test_only_new_content_is_decoded(index, source, store):
    index(source, store, backbones="number")
    (source / "a.mp4").rename(source / "moved.mp4")
    shutil.copy(source / "moved.mp4", source / "copy.mp4")
    write_video(source / "b.mp4", 25, first=200)
    summary = index(source, store)
    assert (summary.generation, summary.videos, summary.shots) == (2, 3, 5)
    assert summary.decoded == {"cpu": 1}
    opened = shotseek.open(store)
    assert opened.features("number", "b_1").ravel().tolist() == [206, 218]
    assert opened.features("number", "moved_2").ravel().tolist() == [31, 43]


def test_a_new_backbone_runs_alone(index, source, store):
    index(source, store, backbones="number")
    summary = index(source, store, backbones=["number", "colour"])
    assert "colour" in summary.extract_seconds
    assert "number" not in summary.extract_seconds
    assert list(summary.features.values()) == [3, 3]


def test_a_profile_clears_the_backbones_added_before(index, source, store, tmp_path):
    index(source, store, backbones="colour")
    (tmp_path / "mine.toml").write_text('backbones = ["number"]')
    write_video(source / "c.mp4", 25, first=300)
    summary = index(source, store, profile=tmp_path / "mine.toml")
    assert list(summary.features.values()) == [3, 4]


def test_a_changed_shot_list_is_followed(index, tmp_path, store):
    write_v3c(tmp_path / "V3C1", "00001", 75, [(0, 24), (25, 74)])
    index(tmp_path / "V3C1", store, backbones="number")
    write_msb(tmp_path / "V3C1", "00001", [(0, 24), (25, 49), (50, 74)])
    assert index(None, store).shots == 3
    assert shotseek.open(store).features("number", "shot00001_3").ravel().tolist() == [56, 68]


def test_a_stopped_run_keeps_its_finished_batches(index, source, store, monkeypatch):
    monkeypatch.setattr(plan, "BATCH_VIDEOS", 1)
    steps = iter([flow.extract_batch, lambda *_: 1 / 0])
    with monkeypatch.context() as patch:
        patch.setattr(flow, "extract_batch", lambda *arguments: next(steps)(*arguments))
        with pytest.raises(ZeroDivisionError):
            index(source, store, backbones="number")
    assert shotseek.open(store).status().generation == 0
    summary = index(None, store)
    assert (summary.decoded, summary.shots) == ({"cpu": 1}, 3)


def test_a_file_that_changes_during_the_run_waits_for_the_next(index, source, store, monkeypatch):
    extract = flow.extract_batch

    def replace_then_extract(*arguments):
        write_video(source / "b.mp4", 30)
        return extract(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(flow, "extract_batch", replace_then_extract)
        summary = index(source, store, backbones="number")
    assert (summary.waiting, summary.failed, summary.videos) == (["b"], [], 1)
    assert index(source, store).videos == 2


def test_an_unreadable_video_is_reported_and_fails_only_a_strict_run(
    cli, server, weights, source, store
):
    (source / "broken.mp4").write_bytes(b"junk")
    command = ["index", source, "--store", store, "--backbone", "number", "--weights", weights()]
    lenient, strict = cli(*command), cli(*command, "--strict")
    assert (lenient.code, strict.code) == (0, 1)
    assert "Failed: broken: cannot be opened" in lenient.out
    assert "shotseek train" in lenient.out
    assert strict.err.endswith("1 of the videos failed, such as broken; the rest are indexed.\n")
    status = cli("status", "--store", store, "--json").json()
    assert (status["generation"], status["videos"], status["shots"]) == (1, 2, 3)
    assert [sorted(each) for each in status["failed"]] == [["reason", "video"]]


def test_with_no_readable_video_nothing_is_published(index, tmp_path, store):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/broken.mp4").write_bytes(b"junk")
    with pytest.raises(shotseek.InputError, match=r"No video in .* \(1 failed; broken: cannot be"):
        index(tmp_path / "in", store, backbones="number")
    assert shotseek.open(store).status().generation == 0


def test_a_dry_run_gives_the_disk_and_time_that_a_model_needs(index, trained, source, store):
    index(source, store, backbones="colour")
    (source / "b.mp4").unlink()
    planned = shotseek.plan(source, store, models=trained.model)
    assert (planned.videos_to_decode, planned.videos_to_remove, planned.shots_to_embed) == (0, 1, 2)
    # Two shots, in a segment and in the index, of 512 float16 values and a few concepts.
    assert 2 * 2 * 1024 < planned.estimated_bytes < 5000 < planned.free_bytes
    assert planned.estimated_seconds > 0
    index(source, store, models=trained.model)
    planned = shotseek.plan(source, store)
    assert (planned.estimated_seconds, planned.estimated_bytes) == (0, 0)


def test_weights_that_change_during_a_run_stop_it(index, weights, source, store, monkeypatch):
    own, extract = store.parent / "weights", flow.extract_batch
    shutil.copytree(weights() / "number", own / "number")

    def change_then_extract(*arguments):
        (own / "number/weights").write_text("others")
        return extract(*arguments)

    monkeypatch.setattr(flow, "extract_batch", change_then_extract)
    with pytest.raises(shotseek.ModelError, match="not the weights that this run began with"):
        index(source, store, backbones="number", weights=own)
    assert not (store / "segments").exists()


def test_a_dry_run_counts_the_work_and_writes_nothing(cli, index, weights, source, store):
    command = ["index", source, "--store", store, "--backbone", "number", "--weights", weights()]
    fresh = cli(*command, "--dry-run", "--json").json()
    assert (fresh["videos_to_decode"], fresh["seconds_to_decode"], store.exists()) == (2, 3, False)
    index(source, store, backbones="number")
    write_video(source / "c.mp4", 50)
    before = files(store)
    assert "Would decode 1 of 3 videos, 0:02.00 long" in cli(*command, "--dry-run").out
    assert files(store) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("index absent --store store", "absent does not exist"),
        ("index empty --store store", "no video files in"),
        ("index --store store", "remembers no source"),
        ("index in --store in", "neither a shotseek store nor an empty folder"),
        ("index in --store store --shots msb", "needs V3C's layout"),
        ("index in --store store --profile best", "no profile 'best'"),
        ("index in --store store --backbone vgg", "no backbone 'vgg'"),
        ("index in --store store --model empty", "not a model folder"),
        ("index in --store store --weights absent", "weights folder"),
        ("index in --store store --weights hollow", "siglip2/model.safetensors"),
        ("index in --store store --concepts absent.txt", "Cannot read"),
        ("index in --store store --device tpu", "no device 'tpu'"),
        ("search dog --store store", "not a shotseek store"),
        ("status --store empty", "not a shotseek store"),
        ("import absent --store store --name mine", "do not exist"),
    ],
)
def test_a_mistake_gets_one_sentence_and_leaves_no_store(
    cli, source, store, monkeypatch, arguments, message
):
    monkeypatch.chdir(source.parent)
    for folder in ("empty", "hollow/siglip2"):
        (source.parent / folder).mkdir(parents=True)
    result = cli(*arguments.split())
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err
    assert not store.exists()


def test_weights_that_cannot_be_downloaded_get_one_sentence(source, store, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    result = run("shotseek", "index", source, "--store", store)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "The weights of siglip2 could not be downloaded" in result.stderr


IDLE_RUN = """
import logging, sys, shotseek, shotseek.pipeline.indexing.stages.prepare
from shotseek.extractors.backbones.catalogue import BACKBONES, Backbone
log = logging.getLogger("shotseek")
assert (log.handlers, log.level, log.propagate, logging.root.handlers) == ([], 0, True, [])
BACKBONES["colour"] = Backbone(**{backbone!r})
summary = shotseek.index(None, {store!r})
slow = {{"torch", "prefect"}}
print(summary.published, summary.videos, *slow & set(sys.modules))
"""


def test_a_run_with_nothing_to_do_needs_no_torch_or_server_and_leaves_logging_alone(
    trained, monkeypatch
):
    monkeypatch.delenv("PREFECT_API_URL")
    code = IDLE_RUN.format(backbone=vars(PROBES["colour"]), store=str(trained.store))
    result = run("python", "-c", code)
    assert result.stdout == "False 8\n", result.stderr
