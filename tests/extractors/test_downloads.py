import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.weights import downloaded, find_weights
from shotseek.extractors.errors import ExtractorError
from shotseek.pipeline.store.features import weights_sha256

PINNED = hashlib.sha256(b"as pinned").hexdigest()


@pytest.fixture
def publisher(tmp_path):
    """The address at which `tmp_path` is served."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("name", ["siglip2", "resnet50"])
def test_the_pinned_revision_holds_the_pinned_files(published_weights, name):
    backbone, path = BACKBONES[name], published_weights(name)
    assert path.parent.name == backbone.revision
    assert {file: weights_sha256(path.with_name(file)) for file in backbone.files} == backbone.pins


def test_a_download_that_is_not_the_pinned_file_is_not_kept(publisher, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    backbone = replace(BACKBONES["slowfast"], published_as=publisher, sha256=(PINNED,))
    (published := tmp_path / backbone.files[0]).write_text("an update")
    with pytest.raises(ExtractorError, match=f"is not the file whose SHA-256 is {PINNED}"):
        find_weights(backbone, None)
    assert downloaded(backbone, published.name) is None
    published.write_text("as pinned")
    assert find_weights(backbone, None).read_text() == "as pinned"


def test_a_newer_revision_in_the_hubs_cache_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    backbone, repository = BACKBONES["resnet50"], tmp_path / "models--timm--resnet50.a1_in1k"
    for revision in (backbone.revision, "0" * 40):
        (repository / "snapshots" / revision).mkdir(parents=True)
        (repository / "snapshots" / revision / "model.safetensors").write_text(revision)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("0" * 40)
    assert find_weights(backbone, None).read_text() == backbone.revision
