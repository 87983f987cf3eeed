"""A run that publishes on its way."""

import threading

import pytest

import shotseek
from shotseek.pipeline.indexing import extraction
from shotseek.pipeline.indexing.stages import crew, interim, plan, waves
from shotseek.pipeline.indexing.stages.interim import Pace
from shotseek.pipeline.store.activity import read_activity
from shotseek.pipeline.store.store import Store
from tests.support.processes import wait_for


@pytest.fixture
def eagerly(archive, monkeypatch):
    """`eagerly(look)` indexes a video at a time, and calls `look` once each is published."""

    def index(look, **options):
        def on_batch(batch):
            [work] = batch.work
            wait_for(lambda: published_keys(archive) & {work.video.sha256[:16]}, "the video")
            look(work.video.id)

        with monkeypatch.context() as patch:
            patch.setattr(plan, "BATCH_VIDEOS", 1)
            patch.setattr(crew, "LOOK_SECONDS", 0.01)
            patch.setattr(Pace, "is_due", lambda *_: True)
            return archive.index(on_batch=on_batch, **options)

    return index


def published_keys(archive):
    generation = interim.undamaged_generation(Store(archive.store))
    return {video.key for video in generation.videos} if generation else set()


def unscored(contents):
    """A score depends on the other shots too."""
    return {shot: (*row[:3], *row[5:]) for shot, row in contents.items()}


def stop(_):
    raise ZeroDivisionError


def test_videos_are_found_as_they_are_done_and_none_goes_missing_meanwhile(archive, eagerly):
    archive.put(replaced=0, gone=1, kept=2)
    archive.index()
    before, surveyed, done = archive.contents(), Store(archive.store).history.surveyed, set()
    archive.remove("gone")
    archive.put(replaced=3, new=4, newer=5)
    after = archive.fresh()

    def look(video):
        done.add(video)
        now = {shot: row for shot, row in after.items() if shot.partition("_")[0] in done}
        assert unscored(archive.contents()) == unscored(before | now)
        assert Store(archive.store).history.surveyed == surveyed
        activity = read_activity(archive.store)
        assert (activity.state, activity.stage) == ("running", "extract")
        wait_for(lambda: len(archive.folders("generations/*")) <= 3, "the sweep")

    summary = eagerly(look)
    assert (len(done), summary.generation, summary.removed, summary.indexing) == (3, 5, 1, None)
    archive.check_equals(after)
    assert Store(archive.store).history.surveyed > surveyed


def test_the_first_video_is_found_before_the_others_are_hashed(archive, eagerly, monkeypatch):
    archive.put(a=0, b=1, c=2)
    smallest = min(archive.source.iterdir(), key=lambda path: path.stat().st_size).stem
    monkeypatch.setattr(waves, "FIRST_FILES", 1)
    hash_files, found = extraction.hash_files, threading.Event()

    def slow_after_the_first(files, *arguments):
        assert [file.id for file in files] == [smallest] or found.wait(120)
        return hash_files(files, *arguments)

    monkeypatch.setattr(extraction, "hash_files", slow_after_the_first)
    assert eagerly(lambda _: found.set()).videos == 3


def test_a_stopped_run_resumes_and_its_videos_do_not_trip_the_guard(archive, eagerly):
    archive.put(a=0, b=1)
    with pytest.raises(ZeroDivisionError):
        eagerly(stop)
    status = shotseek.open(archive.store).status()
    assert (status.videos, status.indexing.state) == (1, "failed")
    [published] = {shot.partition("_")[0] for shot in archive.contents()}
    archive.remove(published)
    summary = archive.index()
    assert (summary.decoded, summary.removed, summary.indexing) == ({"cpu": 1}, 1, None)
    archive.check_equals(archive.fresh())


def test_videos_published_on_the_way_do_not_hide_a_loss_from_the_guard(archive, eagerly):
    archive.put(a=0)
    archive.index()
    archive.put(b=1, c=2)
    with pytest.raises(ZeroDivisionError):
        eagerly(stop)
    archive.remove("a")
    with pytest.raises(shotseek.InputError, match="1 of the store's 1 videos are gone"):
        archive.index()


@pytest.mark.parametrize("shots_a_second", [1, 60, 500])  # two cores, a GPU, and eight
@pytest.mark.parametrize("shots_before", [0, 1_000_000])
def test_publishing_takes_under_a_twentieth_of_a_run(shots_a_second, shots_before):
    """On a clock of its own, with a build as dear as the one measured at a million shots."""
    length, pace, spent, times = 1_000_000 / max(shots_a_second, 100), Pace(), 0.0, []
    now = 0.0
    while (now := now + 1) < length:
        shots = shots_before + now * shots_a_second
        if pace.is_due(now, length - now, shots):
            cost = 0.5 + 2.16e-4 * shots
            now, spent = now + cost, spent + cost
            times.append(now)
            pace.note(now, cost, shots)
    assert spent < 0.05 * length
    if not shots_before:
        assert times[0] < 30
    if (shots_a_second, shots_before) == (1, 0):
        assert max(b - a for a, b in zip(times, [*times[1:], length], strict=True)) < 200
