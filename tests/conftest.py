import json
import math
import os
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

# Before Prefect is imported: the tests must not touch the user's own server, cache or weights.
HOME = Path(tempfile.mkdtemp(prefix="shotseek-tests-"))
for variable in [name for name in os.environ if name.startswith(("PREFECT_", "SHOTSEEK_"))]:
    del os.environ[variable]
os.environ.update(PREFECT_HOME=str(HOME / "prefect"), SHOTSEEK_CACHE=str(HOME / "cache"))
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

import shotseek.flows  # noqa: E402 (turns Prefect's telemetry off, for the test server too)
from shotseek.cli.commands import main  # noqa: E402
from shotseek.extractors.backbones import catalogue  # noqa: E402
from shotseek.extractors.backbones.weights import find_weights  # noqa: E402
from shotseek.extractors.errors import ExtractorError  # noqa: E402
from shotseek.pipeline.common.progress import logging_to_standard_error  # noqa: E402
from shotseek.pipeline.indexing import driver  # noqa: E402
from tests.support import probes, processes, toy  # noqa: E402
from tests.support.weights import write_weights  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


def pytest_runtest_setup(item):
    import torch

    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture(autouse=True)
def _logging_as_the_command_does():
    with logging_to_standard_error():
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_generation_a_run():
    """However slow the machine is. The tests of publishing on the way set their own pace."""

    class Unhurried(driver.Pace):
        def __init__(self):
            super().__init__()
            self._due = math.inf

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "Pace", Unhurried)
        yield


@pytest.fixture(scope="session")
def sample_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the sample data in ../shared/data, which is not part of the repository")
    return folder


@pytest.fixture(scope="session")
def published_weights():
    def find(name):
        try:
            return find_weights(catalogue.BACKBONES[name], None)
        except ExtractorError as error:
            pytest.skip(f"needs real weights: {error}")

    return find


@pytest.fixture(scope="session")
def weights():
    """`weights("swin")` is a folder that holds the probes' weights and seeded ones for Swin."""
    root = HOME / "weights"
    for name in probes.PROBES:
        (root / name).mkdir(parents=True)
        (root / name / "weights").write_text(name)

    def folder_with(*names):
        for name in names:
            if not (root / name).exists():
                write_weights(root, name)
        return root

    with pytest.MonkeyPatch.context() as patch:
        for name, backbone in probes.PROBES.items():
            patch.setitem(catalogue.BACKBONES, name, backbone)
        yield folder_with


@pytest.fixture(scope="session")
def server():
    """A real Prefect server on loopback, which this process and its children use."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import temporary_settings

    with (
        processes.prefect_server(HOME / "server.log") as url,
        temporary_settings({"api.url": url}),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("PREFECT_API_URL", url)
        yield url
        APILogWorker.drain_all()
        EventsWorker.drain_all()


@pytest.fixture(scope="session")
def index(server, weights):
    """`shotseek.index` with the test weights."""
    return lambda *where, **options: shotseek.index(*where, **{"weights": weights()} | options)


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, json=lambda: json.loads(out))

    return call


@pytest.fixture(scope="session")
def trained(index, tmp_path_factory):
    """The toy collection in a store, searched by a model trained on it. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("toy")
    videos, captions, val = toy.write_toy_collection(folder)
    store, model = folder / "store", folder / "colours"
    index(videos, store, backbones="colour", shots="whole")
    result = shotseek.train(store, captions, val, model, size="small", epochs=20)
    index(None, store, models=model)
    return SimpleNamespace(
        videos=videos, captions=captions, val=val, store=store, model=model, result=result
    )
