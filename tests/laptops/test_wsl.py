"""Under WSL 2, which is faked here, an export is opened by a program of Windows."""

import csv
import json
from dataclasses import replace

import opentimelineio as otio
import pytest

import shotseek
from shotseek import operating_system
from shotseek.operating_system import desktop_path, from_desktop_path


@pytest.fixture
def mount(tmp_path, monkeypatch):
    """Lists a drive as WSL does."""
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    monkeypatch.setattr(operating_system, "PROCESS", tmp_path)
    (tmp_path / "mounts").write_text("/dev/sdc / ext4 rw 0 0\n")

    def add(drive, folder):
        fields = (str(f).replace("\\", r"\134").replace(" ", r"\040") for f in (drive, folder))
        with (tmp_path / "mounts").open("a") as mounts:
            print(*fields, "9p rw,aname=drvfs 0 0", file=mounts)
        operating_system._read_windows_folders.cache_clear()

    return add


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("/mnt/c/Users/Zoë/day 1.mp4", r"C:\Users\Zoë\day 1.mp4"),
        ("/mnt/cd/a.mp4", r"\\wsl.localhost\Ubuntu\mnt\cd\a.mp4"),
        ("/home/me/a.mp4", r"\\wsl.localhost\Ubuntu\home\me\a.mp4"),
        ("/mnt/d/c:a\\b.mp4", "D:\\c\uf03aa\uf05cb.mp4"),
        ("/media/old films/a.mp4", r"E:\a.mp4"),
        ("/mnt/nas/2019/a.mp4", r"\\nas\video\2019\a.mp4"),
    ],
)
def test_a_path_goes_to_windows_and_back(mount, monkeypatch, ours, theirs):
    mount("E:\\", "/media/old films")
    mount(r"\\nas\video", "/mnt/nas")
    assert (str(desktop_path(ours)), from_desktop_path(theirs)) == (theirs, ours)
    assert from_desktop_path(ours) == ours
    monkeypatch.delenv("WSL_DISTRO_NAME")
    assert (str(desktop_path(ours)), from_desktop_path(theirs)) == (ours, theirs)


def test_exports_name_windows_paths_and_can_be_picked_again(trained, mount, tmp_path):
    mount("D:\\", trained.videos)
    with shotseek.open(trained.store) as store:
        first, second = store.search("red", k=2).hits
        paths = [
            "D:" + hit.path.removeprefix(str(trained.videos)).replace("/", "\\")
            for hit in (first, second)
        ]
        for name in ("a.csv", "a.json", "a.otio"):
            store.export([replace(first, then=second)], tmp_path / name)
        with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
            assert [row["path"] for row in csv.DictReader(file)] == paths
        [hit] = json.loads((tmp_path / "a.json").read_text())["hits"]
        assert [hit["path"], hit["then"]["path"]] == paths
        [track] = otio.adapters.read_from_file(str(tmp_path / "a.otio")).video_tracks()
        assert [clip.media_reference.target_url for clip in track] == paths

        # With no key, the path alone tells which video is meant.
        keyless = [each | {"key": None, "then": None} for each in (hit, hit["then"])]
        (tmp_path / "keyless.json").write_text(json.dumps(keyless))
        for name in ("a.csv", "a.json", "keyless.json"):
            picked = [(pick.shot, pick.path) for pick in store.picks(tmp_path / name)]
            assert picked == [(first.shot, first.path), (second.shot, second.path)]
