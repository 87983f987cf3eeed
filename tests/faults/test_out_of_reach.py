"""Folders and files that cannot be read for now, and videos that cannot be read at all."""

import errno
import os
import shutil

import av
import pytest

import shotseek
from shotseek.extractors.decoders import containers
from shotseek.pipeline.sources import files


@pytest.fixture
def archive(archive):
    (archive.source / "drive").mkdir()
    archive.put(**{"a": 0, "drive/b": 1, "drive/c": 2})
    archive.index()
    return archive


def unreadable(archive, monkeypatch):
    def scandir(path, real=os.scandir):  # no mode keeps root out
        if path == str(archive.source / "drive"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    monkeypatch.setattr(files.os, "scandir", scandir)


def dead_link(archive, monkeypatch):
    shutil.rmtree(archive.source / "drive")
    (archive.source / "drive").symlink_to(archive.folder / "unmounted")


def empty_mount_point(archive, monkeypatch):
    archive.remove("drive/b", "drive/c")


@pytest.mark.parametrize("mishap", [unreadable, dead_link, empty_mount_point])
def test_a_folder_out_of_reach_is_reported_and_keeps_its_videos(archive, monkeypatch, mishap):
    archive.put(new=3)
    expected = archive.fresh()
    mishap(archive, monkeypatch)
    summary = archive.index()
    assert ([each.video for each in summary.failed], summary.removed) == (["drive/"], 0)
    shotseek.gc(archive.store)
    archive.check_equals(expected)


def test_an_emptied_folders_videos_leave_if_they_moved_or_that_is_allowed(archive):
    archive.move("drive/b", "b")
    archive.remove("drive/c")
    assert archive.index().videos == 3
    summary = archive.index(allow_removal=True)
    assert (summary.videos, summary.removed, summary.failed) == (2, 1, [])


def test_a_video_keeps_its_id_when_another_appears(archive):
    shutil.copy(archive.source / "drive/b.mp4", archive.source / "a.mov")
    archive.index()
    shots = archive.contents()
    assert (shots["a_1"][0], shots["a.mov_1"][0]) == ("a.mp4", "a.mov")


def test_a_failed_video_is_tried_again_only_if_it_changes_or_that_is_asked(archive):
    def tried(**options):
        batches = []
        summary = archive.index(on_batch=batches.append, **options)
        assert [each.video for each in summary.failed] == ["junk"]
        return len(batches)

    (archive.source / "junk.mp4").write_bytes(b"junk")
    assert [tried(), tried(), tried(retry_failed=True), tried()] == [1, 0, 1, 0]
    assert shotseek.plan(None, archive.store).videos_to_decode == 0
    (archive.source / "junk.mp4").write_bytes(b"other junk")
    assert tried() == 1


class Faltering:
    """A container whose demuxer fails at its tenth packet, as FFmpeg's does over a bad read."""

    def __init__(self, container, code):
        self._container, self._code = container, code

    def __getattr__(self, name):
        return getattr(self._container, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._container.close()

    def demux(self):
        for number, packet in enumerate(self._container.demux()):
            if number == 10 and (code := self._code):
                self._code = None
                av.error.err_check(-code)
            yield packet


@pytest.mark.parametrize(
    ("code", "opening"),
    [(errno.EIO, False), (errno.ESTALE, False), (errno.ENOMEM, False), (errno.ETIMEDOUT, True)],
)
def test_a_passing_error_leaves_no_trace(archive, monkeypatch, code, opening):
    before, opened = archive.contents(), []

    def open_file(*arguments, real=containers.open_file):
        opened.append(arguments)
        if len(opened) > 1:
            return real(*arguments)
        return av.error.err_check(-code) if opening else Faltering(real(*arguments), code)

    archive.put(a=5)
    monkeypatch.setattr(containers, "open_file", open_file)
    summary = archive.index()
    assert summary.failed == [shotseek.Problem("a", f"cannot be read: {os.strerror(code)}")]
    assert (summary.damaged, summary.decoded) == ([], {})
    archive.check_equals(before)
    summary = archive.index()
    assert (summary.failed, summary.damaged, summary.decoded) == ([], [], {"cpu": 1})


def test_an_error_that_the_file_gives_each_time_is_its_damage(archive, monkeypatch):
    real = containers.open_file
    archive.put(a=5)
    monkeypatch.setattr(containers, "open_file", lambda *given: Faltering(real(*given), errno.EIO))
    summary = archive.index()
    assert (summary.failed, [each.video for each in summary.damaged]) == ([], ["a"])
