import os
import shutil
import subprocess

import pytest

import shotseek
from shotseek.pipeline.common.errors import as_shotseek_errors
from tests.support.runs import same

PAGE = os.sysconf("SC_PAGE_SIZE")


@pytest.fixture
def disk(tmp_path):
    command = ["mount", "-t", "tmpfs", "-o", f"size={1024 * PAGE}", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def leave_free(disk, pages):
    filler = disk / "filler"
    filler.unlink(missing_ok=True)
    filler.write_bytes(bytes(shutil.disk_usage(disk).free - pages * PAGE))


def test_a_disk_that_fills_at_any_point_of_a_run_costs_nothing(archive, disk, soak):
    archive.store = disk / "store"
    archive.put(a=0)
    archive.index()
    before, start = archive.contents(), shutil.copytree(archive.store, archive.folder / "start")
    archive.put(b=1)
    after, failures = archive.fresh(), 0
    for pages in range(0, 200, 1 if soak else 7):
        shutil.rmtree(archive.store)
        shutil.copytree(start, archive.store)
        leave_free(disk, pages)
        try:
            with as_shotseek_errors():
                summary = archive.index()
            break
        except shotseek.InputError as error:
            said, failures = str(error), failures + 1
        assert said.startswith("No space left on device")
        assert same(archive.contents(), before)
        (disk / "filler").unlink()
        assert not archive.index().repaired
        archive.check_equals(after)
    assert (summary.failed, failures > 5) == ([], True)
    archive.check_equals(after)
    print(f"Survived a full disk at {failures} points.")


def test_gc_makes_room_on_a_full_disk(archive, disk):
    archive.store = disk / "store"
    for clip in range(3):
        archive.put(a=clip)
        archive.index()
    expected = archive.contents()
    leave_free(disk, 0)
    assert shotseek.gc(archive.store).freed_bytes > 0
    assert shutil.disk_usage(disk).free > 0
    archive.check_equals(expected)
