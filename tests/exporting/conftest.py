import shutil
import subprocess

import pytest

import shotseek
from tests.exporting.archive import write_archive
from tests.support.runs import run_index, unpack_release


@pytest.fixture(scope="session")
def ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the program ffmpeg")
    return lambda *words: subprocess.run(["ffmpeg", "-v", "error", *map(str, words)], check=True)


@pytest.fixture(scope="session")
def editors_store(ffmpeg, weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("editors")
    models = [unpack_release("format-1", folder / "release") / "colours"]
    run_index(write_archive(folder, ffmpeg), folder / "store", models=models, weights=weights())
    return folder / "store"


@pytest.fixture
def archive(editors_store):
    with shotseek.open(editors_store) as opened:
        yield opened
