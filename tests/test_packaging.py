"""The wheel and the sdist, built with no network, and the package among a user's own files."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

import shotseek
from tests.support.processes import run

ROOT = Path(__file__).parents[1]
LINKED = ("extractors", "flows", "indexes", "pipeline")
FOR_OLD_DEPLOYMENTS = {"flows/extract.py", "flows/reindex.py", "flows/train.py"}


def build(source, target, out):
    pytest.importorskip("hatchling", reason="`make setup` installs it")
    result = run("python", "-m", "hatchling", "build", "-t", target, "-d", out, cwd=source)
    assert result.returncode == 0, result.stderr
    [built] = out.iterdir()
    return built


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "dist-info" not in name}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(ROOT, "wheel", tmp_path_factory.mktemp("wheel"))


def test_the_wheel_holds_every_file_of_the_package(wheel):
    expected = {
        Path(folder, name).relative_to(ROOT).as_posix()
        for folder, _, names in os.walk(ROOT / "shotseek", followlinks=True)
        for name in names
        if "__pycache__" not in folder and not name.startswith(".")
    }
    assert {"shotseek/web/page/index.html", "shotseek/pipeline/concepts/everyday.txt"} <= expected
    assert contents(wheel).keys() == expected | FOR_OLD_DEPLOYMENTS


def test_the_sdist_gives_the_same_wheel(wheel, tmp_path):
    sdist = build(ROOT, "sdist", tmp_path / "sdist")
    subprocess.run(["tar", "-xzf", sdist, "-C", tmp_path], check=True)
    [source] = tmp_path.glob("shotseek-*")
    assert contents(build(source, "wheel", tmp_path / "wheel")) == contents(wheel)


def test_what_docker_is_sent_gives_the_same_wheel(wheel, tmp_path):
    (source := tmp_path / "source").mkdir()
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    for name in (line[1:] for line in lines if line.startswith("!")):
        if (ROOT / name).is_dir():
            caches = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=caches)
        else:
            shutil.copy(ROOT / name, source)
    assert contents(build(source, "wheel", tmp_path / "wheel")) == contents(wheel)


def test_a_script_searches_beside_its_own_modules_of_our_folders_names(trained, tmp_path):
    for name in LINKED:
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'\n")
    (tmp_path / "script.py").write_text(
        f"import sys, shotseek, {', '.join(LINKED)}\n"
        "print(shotseek.open(sys.argv[1]).search('red', k=1)[0].shot)\n"
        f"print(*(sys.modules[name].OWNER for name in {LINKED}))\n"
    )
    result = run("python", "script.py", trained.store, cwd=tmp_path)
    [expected] = shotseek.open(trained.store).search("red", k=1)
    assert result.stdout.split() == [expected.shot, *["user"] * 4], result.stderr
