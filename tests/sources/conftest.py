import shutil

import pytest

from tests.faults.archive import write_clips
from tests.support.runs import run_index, unpack_release


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    return write_clips(tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="session")
def options(weights, tmp_path_factory):
    model = unpack_release("format-1", tmp_path_factory.mktemp("released")) / "colours"
    return {"models": [str(model)], "weights": str(weights())}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def run(store, options):
    """`run(source, **options)` indexes into the store, with no scheduler."""
    return lambda source=None, **more: run_index(source, store, **options | more)


@pytest.fixture
def drive(tmp_path, clips):
    """`drive("one", a=0)` is a folder of that name, in which a.mp4 is the first clip."""

    def fill(name, **files):
        (folder := tmp_path / name).mkdir(parents=True, exist_ok=True)
        for path, number in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(clips[number], folder / f"{path}.mp4")
        return folder

    return fill
