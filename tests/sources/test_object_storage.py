"""A source in a real S3 server on loopback, with dummy credentials."""

import io
import itertools
import json
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import av
import httpx
import numpy as np
import pytest
from PIL import Image

import shotseek
from shotseek.extractors import remote
from shotseek.extractors.decoders import sound
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.flows.running import index_parameters
from shotseek.pipeline.doctor.sources import try_source
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.pipeline.sources.collection import read_collection
from shotseek.web.latest import Latest
from shotseek.web.server import listening
from tests.support.bucket import KEY, MINIO, SECRET, Relay, minio
from tests.support.runs import contents_of, run_index, same
from tests.support.videos import busy_picture, number_shown, write_v3c, write_video

SUBTITLES = "1\n00:00:00,100 --> 00:00:00,900\nA lighthouse keeper\n"
_buckets = (f"bucket{number}" for number in itertools.count())


@pytest.fixture(scope="module", autouse=True)
def endpoint(tmp_path_factory):
    """No test here can reach anything but this relay."""
    nothing = str(tmp_path_factory.mktemp("aws") / "absent")
    with Relay() as relay, pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "FSSPEC_S3_ENDPOINT_URL"):
            patch.delenv(name, raising=False)
        for name, value in {
            "ACCESS_KEY_ID": KEY,
            "SECRET_ACCESS_KEY": SECRET,
            "ENDPOINT_URL": relay.url,
            "ENDPOINT_URL_S3": relay.url,
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": nothing,
            "SHARED_CREDENTIALS_FILE": nothing,
        }.items():
            patch.setenv(f"AWS_{name}", value)
        patch.setattr(remote, "PAUSES", (0, 0))
        supervisor.stop()  # a worker keeps the variables that it began with
        yield relay
        supervisor.stop()
        remote._file_system.cache_clear()
        relay.shutdown()


@pytest.fixture(scope="module")
def owner(endpoint, tmp_path_factory):
    """Writes to the server, past the relay."""
    if not MINIO:
        pytest.skip("needs the program minio, which conda-forge has as minio-server")
    s3fs = pytest.importorskip("s3fs")
    with minio(tmp_path_factory.mktemp("minio")) as endpoint.port_behind:
        yield s3fs.S3FileSystem(
            key=KEY, secret=SECRET, endpoint_url=f"http://127.0.0.1:{endpoint.port_behind}"
        )


@pytest.fixture
def relay(endpoint):
    yield endpoint
    endpoint.seen, endpoint.fault = [], lambda handler: None
    remote._outages.clear()


@pytest.fixture
def upload(owner):
    """Copies a folder's files to this test's bucket, and gives the folder's address."""
    owner.mkdir(bucket := next(_buckets))

    def put(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        owner.pipe({f"{bucket}/{p.relative_to(folder.parent)}": p.read_bytes() for p in files})
        return f"s3://{bucket}/{folder.name}"

    return put


def downloads(relay):
    return [each for each in relay.seen if each.method == "GET" and "list-type" not in each.path]


def test_a_bucket_is_indexed_as_a_folder_is_and_a_rerun_only_lists_it(
    drive, upload, relay, run, store, options, tmp_path
):
    folder = drive("films", a=0, **{"day one/b+c #é%41": 1, "Proxies/a": 2})
    (folder / "a.en.srt").write_text(SUBTITLES)
    write_video(folder / "news.ts", 5)
    for number in range(9):
        write_v3c(folder / "V3C1", f"{number:05}", 5, [(0, 1), (2, 4)], first=10 * number)
    (folder / "V3C1/info").mkdir()
    (folder / "V3C1/info/00003.json").write_text('{"title": "Harbour", "tags": ["gulls"]}')
    address = upload(folder)
    assert (try_source(address).videos, try_source(address).connected) == (12, True)

    summary = run(f"{address}/")
    assert (summary.source, summary.failed, summary.decoded) == (address, [], {"cpu": 12})
    run_index(folder, tmp_path / "local", **options)
    assert same(contents_of(store), contents_of(tmp_path / "local"))
    opened = shotseek.open(store)
    assert [hit.path for hit in opened.search(said="lighthouse")] == [f"{address}/a.mp4"]
    assert opened.shot("shot00003_2").title == "Harbour"
    assert {hit.video for hit in opened.search("red", folders=f"{address}/day one")} == {
        "day one/b+c #é%41"
    }

    relay.seen.clear()
    assert not run().published
    assert downloads(relay) == []
    assert len(relay.seen) <= 10  # not one for each video, or for each of V3C's folders
    upload(drive("films", a=3))
    assert shotseek.plan(None, store).videos_to_decode == 1
    assert run().decoded == {"cpu": 1}
    assert {each.path for each in downloads(relay)} == {f"/{address[5:]}/a.mp4"}

    # The same videos need no extraction, wherever they move.
    moved = run_index(address, tmp_path / "local")
    assert (moved.decoded, moved.source) == ({"cpu": 1}, address)
    written = b"".join(path.read_bytes() for path in store.rglob("*") if path.is_file())
    assert [each for each in (KEY, SECRET) if each.encode() in written] == []


@pytest.mark.parametrize("fault", [503, "cut"])
def test_a_request_that_fails_is_tried_again(drive, upload, relay, fault):
    path = remote.locate(upload(drive("films", a=0)) + "/a.mp4")
    count = itertools.count()
    relay.fault = lambda asked: fault if asked.command == "GET" and next(count) % 3 < 2 else None
    reader = PyAVReader(path)
    assert sum(1 for _ in reader) == 40
    assert (reader.damage, next(count) >= 3) == (None, True)


def test_an_outage_is_never_taken_for_damage_or_for_deletion(
    drive, upload, relay, run, store, monkeypatch
):
    address = upload(drive("films", a=0, **{"day/b": 1, "day/c": 2}))
    run(address)
    before = contents_of(store)

    relay.fault = lambda asked: 500
    with pytest.raises(shotseek.InputError, match=r"cannot be listed: .*nothing was removed"):
        run(allow_removal=True)
    assert "is out of reach" in shotseek.open(store).status().sources[0].advice
    relay.fault = lambda asked: 403 if "day" in asked.path else None
    assert run().failed == [shotseek.Problem("day/", "cannot be listed: the server denies access")]
    assert same(contents_of(store), before)

    # It is hashed, and the decoder gets its start, but then the server is gone.
    large = write_video(drive("films") / "a.mp4", 60, paint=busy_picture, options={"crf": "1"})
    upload(large.parent)
    monkeypatch.setattr(remote, "FIRST_BYTES", 1 << 14)
    monkeypatch.setattr(remote, "MOST_BYTES", 1 << 14)
    middle, reached = large.stat().st_size * 3 // 4, itertools.count()

    def from_the_middle_on(asked):
        first, last = map(int, (asked.headers["Range"] or "bytes=0-0")[6:].split("-"))
        if first <= middle <= last < first + (1 << 14) and next(reached):
            relay.fault = lambda asked: 503

    relay.fault = from_the_middle_on
    summary = run()
    assert [(p.video, p.reason[:15]) for p in summary.failed] == [("a", "cannot be read:")]
    assert (summary.damaged, summary.decoded, summary.removed) == ([], {}, 0)
    assert same(contents_of(store), before)
    relay.fault = lambda asked: None
    summary = run()
    assert (summary.failed, summary.damaged, summary.decoded) == ([], [], {"cpu": 1})


def test_it_is_played_and_exported_by_range(upload, relay, run, store, tmp_path, monkeypatch):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the program ffmpeg")
    silent = write_video(tmp_path / "silent.mp4", [("red", 200), ("blue", 25)], options={"g": "25"})
    (film := tmp_path / "films/a.mp4").parent.mkdir()
    tone = ["-f", "lavfi", "-i", "sine=d=9", "-c:v", "copy", film]
    subprocess.run(["ffmpeg", "-v", "error", "-i", silent, *tone], check=True)
    with film.open("ab") as file:  # a box that no reader needs
        file.write((4 << 20).to_bytes(4) + b"free" + bytes((4 << 20) - 8))
    address = upload(film.parent)
    run(address)

    opened, content = shotseek.open(store), film.read_bytes()
    relay.seen.clear()
    with listening(Latest(store, shotseek.open), "127.0.0.1", 0, None) as server:
        server.latest.look()
        with server.in_background(), httpx.Client(base_url=f"{server.url}/api", timeout=60) as api:
            assert api.get("shot?shot=a_2").json()["plays"] == "video"
            for wanted, part in (("1000-1999", content[1000:2000]), ("-5", content[-5:])):
                got = api.get("video?shot=a_2", headers={"range": f"bytes={wanted}"})
                assert (got.status_code, got.content) == (206, part)
            assert got.headers["content-type"] == "video/mp4"
            past = api.get("video?shot=a_2", headers={"range": f"bytes={len(content)}-"})
            assert past.status_code == 416
    picture = Image.open(io.BytesIO(opened.thumbnail("a_1", at=4.02)))
    assert number_shown(np.array(picture)) == 100
    assert all(each.range for each in downloads(relay))
    assert sum(each.bytes for each in downloads(relay)) < len(content) / 2

    monkeypatch.setenv("http_proxy", relay.url)  # which ffmpeg must not take for our own relay
    with av.open(str(opened.preview("a_2"))) as preview:
        assert number_shown(next(preview.decode(video=0)).to_ndarray(format="rgb24")) == 200
        assert max(frame.to_ndarray().max() for frame in preview.decode(audio=0)) > 0.05
    heard = [pickle.dumps([*sound.blocks(path, float)]) for path in (film, opened.file("a_1"))]
    assert len(heard[0]) > 100_000
    assert heard[0] == heard[1]

    opened.export(["a_2"], tmp_path / "cut.otio")
    opened.export(["a_2"], tmp_path / "cut.json")
    assert f'"{address}/a.mp4"' in (tmp_path / "cut.otio").read_text()
    assert json.loads((tmp_path / "cut.json").read_text())["hits"][0]["path"] == f"{address}/a.mp4"
    assert [hit.shot for hit in opened.picks(tmp_path / "cut.json")] == ["a_2"]


def test_a_key_may_open_only_the_sources_folder_or_file(drive, upload, relay):
    address = upload(drive("videos", a=0, b=1))
    relay.fault = lambda asked: None if re.search("videos(/|%2F)", asked.path) else 403
    found = read_collection(remote.locate(address), "auto", None)
    assert [video.id for video in found.videos] == ["a", "b"]
    relay.fault = lambda asked: 403 if "list-type" in asked.path else None
    assert try_source(f"{address}/b.mp4").videos == 1


def test_a_wrong_key_is_named_as_the_fault_but_not_shown(drive, upload, cli, store, monkeypatch):
    address = upload(drive("films", a=0))
    remote._file_system.cache_clear()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-but-wrong")
    result = cli("index", address, "--store", store)
    said = f"shotseek: The source {address} cannot be listed: the server denies access.\n"
    remote._file_system.cache_clear()
    assert (result.err, store.exists()) == (said, False)


@pytest.mark.parametrize(
    "address",
    [
        "s3://key:hunter2@bucket/films",
        "s3://key:hun/ter2@bucket/films",
        "s3://hunter2@bucket",
        "sftp://me:hunter2@127.0.0.1:1/films",
        "http://127.0.0.1:1/films?token=hunter2",
        "simplecache::s3://key:hunter2@bucket/films",
    ],
)
def test_an_address_with_a_secret_is_refused_and_not_repeated(cli, store, address):
    for command in (
        ("index", address, "--store", store),
        ("index", "--add-source", address, "--store", store),
        ("index", "--drop-source", address, "--store", store),
        ("deploy", "films", address, "--store", store),
        ("doctor", "--source", address),
    ):
        result = cli(*command)
        assert (result.code, "ter2" in result.out + result.err, store.exists()) == (1, False, False)
        assert "credentials" in result.err or "chain" in result.err


def test_prefect_gets_one_source_as_it_did_and_several_as_a_list():
    def given(source):
        parameters = index_parameters(IndexRequest.of(source=source, store="store"))
        return parameters["source"], parameters["add_sources"]

    assert given("s3://bucket/a/") == given(["s3://bucket/a"]) == ("s3://bucket/a", [])
    assert given(["file:///a", Path("/b")]) == (None, ["/a", "/b"])
