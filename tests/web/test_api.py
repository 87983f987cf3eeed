import csv
import io
import json
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import av
import httpx
import numpy as np
import pytest
from PIL import Image

from shotseek import OpenStore, ShotseekError
from shotseek.web import originals
from shotseek.web.dependencies import TURNS
from tests.support.processes import wait_for
from tests.support.videos import number_shown, picture, write_video
from tests.web.site import HOSTILE, MARKUP


def shots(response):
    assert response.status_code == 200, response.text
    return [hit["shot"] for hit in response.json()["hits"]]


def numbers_in(video):
    with av.open(io.BytesIO(video)) as container:
        return [number_shown(f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]


@pytest.mark.parametrize(
    ("route", "command"),
    [
        ("search?q=a red wall", ["search", "a red wall"]),
        ("search?q=red&k=99&mode=concept", ["search", "red", "-k", 99, "--mode", "concept"]),
        (
            "search?q=red NOT blue&model=paints=2&model=colours&folder=trips",
            ["search", "red NOT blue", "--model=paints=2", "--model=colours", "--folder=trips"],
        ),
        ("concepts?name=red&k=2", ["concepts", "red", "-k", 2]),
        ("concepts?k=1&model=paints", ["concepts", "-k", 1, "--model", "paints"]),
        ("status", ["status"]),
    ],
)
def test_the_json_is_the_command_lines(api, archive, cli, route, command):
    assert api.get(route).json() == cli(*command, "--store", archive.store, "--json").json()


def test_pages_make_up_the_whole_list(api):
    pages = [shots(api.get(f"search?q=red&k=30&offset={offset}")) for offset in (0, 30, 60, 90)]
    assert [len(page) for page in pages] == [30, 30, 13, 0]
    assert [shot for page in pages for shot in page] == shots(api.get("search?q=red&k=1000"))


def test_the_body_is_a_picture_to_search_by(api):
    Image.fromarray(picture(0, "blue")).save(file := io.BytesIO(), "PNG")
    found = shots(api.post("search?k=2", content=file.getvalue()))
    assert sorted(found) == ["trips/day one_3", "trips/sea_1"]
    refused = api.post("search", content=b"<svg/>")
    assert refused.status_code == 400
    assert "none of the formats" in refused.json()["detail"]


@pytest.mark.parametrize(
    ("route", "status", "said"),
    [
        ("search", 400, "no words"),
        ("search?q=red&k=1001", 400, "k: Input should be less than or equal to 1000"),
        ("search?q=red&offset=100001", 400, "offset: "),
        ("search?q=red&theta=nan", 400, "theta should be less than or equal to 1"),
        ("search?q=red&folders=trips", 400, "folders: Extra inputs are not permitted"),
        ("search?q=red&picture=late.mp4", 400, "picture: Extra inputs are not permitted"),
        ("search?q=red AND", 400, "needs words to search for"),
        ("search?like=nothing", 404, "no shot 'nothing'"),
        ("search?q=red&after=12/02/2019", 400, "A date should look like 2019, 2019-02 or"),
        ("search?q=red&orientation=round", 400, "orientation: "),
        ("search?said=?!", 400, "has no words"),
        ("transcript?video=nothing", 404, "no video 'nothing'"),
        ("shots?video=nothing", 404, "no video 'nothing'"),
        ("subtitles?video=late&track=1", 404, "has no track 1"),
        ("subtitles?video=late&format=csv", 400, "format: "),
        ("concepts?k=11", 400, "k: "),
        ("thumbnail", 400, "shot: Field required"),
    ],
)
def test_a_bad_request_is_told_why(api, route, status, said):
    response = api.get(route)
    assert response.status_code == status
    assert said in response.json()["detail"]


@pytest.mark.parametrize("route", ["shot", "thumbnail", "video", "preview"])
def test_media_go_by_id_and_never_by_path(api, archive, ffmpeg, route):
    for shot in (f"{HOSTILE}_1", "caf\\xe9_1", "trips/day one_2"):
        assert api.get(route, params={"shot": shot}).status_code == 200
    for path in (archive.videos / "late.mp4", "late.mp4", "../videos/late.mp4", "trips/../late_1"):
        assert api.get(route, params={"shot": str(path)}).status_code == 404


def test_a_video_is_served_by_byte_range(api, archive):
    whole = (archive.videos / "trips/day one.mp4").read_bytes()

    def part(bytes_):
        return api.get("video?shot=trips/day one_2", headers={"range": f"bytes={bytes_}"})

    assert (part("10-99").status_code, part("10-99").content) == (206, whole[10:100])
    assert part("-5").headers["content-range"].endswith(f"{len(whole) - 1}/{len(whole)}")
    assert part("0-").headers["content-type"] == "video/mp4"
    assert part(f"{len(whole)}-").status_code == 416


def test_a_shot_comes_with_its_neighbours_and_how_to_play_it(api, ffmpeg):
    views = {s: api.get(f"shot?shot={s}").json() for s in ("long_20", "trips/sea_2", "late_2")}
    assert [view["plays"] for view in views.values()] == ["video", "preview", "preview"]
    around = [hit["shot"] for hit in views["long_20"]["neighbours"]]
    assert around == [f"long_{number}" for number in range(12, 29)]
    assert numbers_in(api.get("preview?shot=late_2").content) == list(range(225, 250))


@pytest.mark.parametrize(
    ("name", "how", "media_type"),
    [
        ("plain.mp4", {}, "video/mp4"),
        ("plain.webm", {"codec": "libvpx"}, "video/webm"),
        ("broadcast.ts", {}, None),
        ("old.mp4", {"codec": "mpeg4"}, None),
        ("deep.mp4", {"setup": lambda stream: setattr(stream, "pix_fmt", "yuv420p10le")}, None),
        ("late.mkv", {"stamps": range(5, 30)}, None),
        ("trimmed.mp4", {"stamps": range(-5, 20)}, None),
        ("endless.webm", {"codec": "libvpx", "muxing": {"live": "1"}}, None),
    ],
)
def test_only_a_common_file_on_our_clock_is_played_as_it_is(tmp_path, name, how, media_type):
    path = write_video(tmp_path / name, 25, **how)
    assert originals.media_type(path, until=0.5) == media_type
    assert originals.media_type(path, until=2) is None
    path.write_text("junk")
    assert originals.media_type(path, until=0.5) is None


def test_with_the_source_offline_only_playing_is_lost(api, offline):
    assert shots(api.get("search?q=red&folder=trips&k=1")) == ["trips/day one_1"]
    thumbnail = Image.open(io.BytesIO(api.get("thumbnail?shot=trips/day one_1").content))
    assert thumbnail.getpixel((100, 100)) == pytest.approx((220, 30, 30), abs=12)
    view = api.get("shot?shot=trips/day one_1").json()
    assert (view["plays"], len(view["neighbours"])) == (None, 3)
    assert "The video is offline" in view["reason"]
    for route in ("video", "preview"):
        assert api.get(f"{route}?shot=long_9").status_code == 404


def test_exports_keep_the_order_given(api, ffmpeg):
    picks = ["trips/sea_2", f"{HOSTILE}_1", "late_1"]

    def exported(format):
        response = api.post("export", json={"format": format, "hits": [{"shot": s} for s in picks]})
        assert response.status_code == 200, response.text
        return response.content

    assert [hit["shot"] for hit in json.loads(exported("json"))["hits"]] == picks
    rows = csv.DictReader(io.StringIO(exported("csv").decode("utf-8-sig")))
    assert [row["shot"] for row in rows] == picks
    clips = zipfile.ZipFile(io.BytesIO(exported("clips")))
    assert [numbers_in(clips.read(name))[0] for name in clips.namelist()[:3]] == [125, 300, 200]
    unknown = api.post("export", json={"format": "csv", "hits": [{"shot": "late_9"}]})
    assert (unknown.status_code, "late_9" in unknown.json()["detail"]) == (404, True)


def test_an_export_takes_a_key_edited_times_and_further_fields(api, ffmpeg):
    key = api.get("shot?shot=late_1").json()["shot"]["key"]
    pick = {"shot": "long_1", "key": key, "start": 1.2, "end": 1.4, "note": ["mine"]}
    pick["part"] = {"start": 1, "end": 1.3}

    def exported(format, **changes):
        return api.post("export", json={"format": format, "hits": [pick | changes]})

    [hit] = exported("json").json()["hits"]
    assert {name: hit[name] for name in pick} == pick | {"shot": "late_2"}
    clips = zipfile.ZipFile(io.BytesIO(exported("clips").content))
    assert numbers_in(clips.read(clips.namelist()[0])) == list(range(230, 235))
    refused = [exported("csv", end=9), exported("csv", key="0" * 16)]
    refused.append(exported("csv", key=None, shot="late_2", path="/other/late.mp4"))
    assert [each.status_code for each in refused] == [400, 404, 404]
    for route in ("thumbnail?shot=late_2&at=1.3", f"thumbnail?shot=x@{key}:1.2-1.4"):
        assert number_shown(np.asarray(Image.open(io.BytesIO(api.get(route).content)))) == 232


def test_an_export_takes_its_most_hits_but_no_huge_body(api):
    hits = api.get("search?q=red and green and blue&k=100").json()["hits"]
    body = json.dumps({"format": "json", "hits": (hits * 20)[:1000]})  # one path is not text
    taken = api.post("export", content=body, headers={"content-type": "application/json"})
    assert len(shots(taken)) == 1000
    for route in ("export", "picks"):
        assert api.post(route, json={"format": "csv", "hits": [{}] * 10**6 * 2}).status_code == 413


def test_a_replaced_file_is_not_played(api, archive, tmp_path):
    original = shutil.copy(video := archive.videos / "trips/day one.mp4", tmp_path)
    write_video(video, 75)
    try:
        view, played = (api.get(f"{route}?shot=trips/day one_2") for route in ("shot", "video"))
    finally:
        shutil.copy(original, video)
    assert (view.json()["plays"], played.status_code) == (None, 404)
    assert "has changed since it was indexed" in view.json()["reason"]
    assert api.get("video?shot=trips/day one_2").status_code == 200


def test_cutting_stops_when_its_client_has_left(site, ffmpeg, monkeypatch):
    begun, outcomes, real = threading.Event(), [], OpenStore.export

    def export(*given, stop, **options):
        begun.set()
        stop.wait(60)
        try:
            outcomes.append(real(*given, stop=stop, **options))
        except ShotseekError as error:
            outcomes.append(str(error))
            raise

    monkeypatch.setattr(OpenStore, "export", export)
    with closing(HTTPConnection(site.removeprefix("http://").rstrip("/"))) as client:
        body = json.dumps({"format": "clips", "hits": [{"shot": "late_1"}]})
        client.request("POST", "/api/export", body, {"content-type": "application/json"})
        assert begun.wait(60)
    wait_for(lambda: outcomes, "the export's end")
    assert outcomes == ["The work was stopped before it was done."]


def test_slow_listings_and_clips_hold_up_no_search_or_table(api, ffmpeg, monkeypatch):
    begun, go_on = [], threading.Event()

    def hold(name, is_slow):
        real = getattr(OpenStore, name)

        def held(*given, **options):
            if is_slow(given):
                begun.append(name)
                go_on.wait()
            return real(*given, **options)

        monkeypatch.setattr(OpenStore, name, held)

    def export(format):
        return api.post("export", json={"format": format, "hits": [{"shot": "late_1"}]})

    hold("concepts", lambda given: True)
    hold("export", lambda given: "clips" in given)
    with ThreadPoolExecutor(16) as pool:
        slow = [pool.submit(api.get, "concepts?k=7") for _ in range(TURNS["searching"])]
        slow += [pool.submit(export, "clips") for _ in range(TURNS["cutting"])]
        try:
            wait_for(lambda: len(begun) >= 1 + TURNS["cutting"], "the slow work")
            assert len(shots(api.get("search?q=red"))) == 10
            assert export("csv").status_code == 200
        finally:
            go_on.set()
    assert {each.result().status_code for each in slow} == {200}
    assert begun.count("concepts") == 1


@pytest.fixture
def talks_api(talks_site):
    with httpx.Client(base_url=f"{talks_site}/api", trust_env=False, timeout=120) as client:
        yield client


@pytest.mark.parametrize(
    ("parameters", "found"),
    [
        ("said=tipping points", ["talk_2"]),
        ("written=unheard", ["unheard_1"]),
        ('q="tipping point"', ["talk_2"]),
        ("q=aardvark&k=2", ["lecture_1", "old_1"]),
        ("q=red&said=goodbye", ["talk_3"]),
        ("q=red&after=2019-02-12&before=2019-02-13", ["talk_1", "talk_2", "talk_3"]),
        ("q=red&before=2019-02-12", []),
        ("q=red&camera=onerror&place=Switzerland", ["talk_1", "talk_2", "talk_3"]),
        ("q=red&place=France", []),
        ("q=red&min_length=100&orientation=landscape", ["lecture_1", "old_1"]),
        ("said=aardvark&max_length=100", []),
        ("q=red&orientation=portrait", []),
    ],
)
def test_words_and_filters_are_parameters(talks_api, parameters, found):
    assert sorted(shots(talks_api.get(f"search?{parameters}"))) == found


def test_a_choice_may_be_left_empty(talks_api):
    assert shots(talks_api.get("search?q=red&preset=")) == shots(talks_api.get("search?q=red"))


def test_a_hit_has_its_words_and_facts(talks_api):
    hit = talks_api.get("search?q=tipping point").json()["hits"][0]
    text, marked = "We are near a climate tipping point", ["tipping point"]
    match = {"kind": "said", "text": text, "start": 1.2, "end": 1.5, "marked": marked}
    assert hit["matches"] == [match]
    assert (hit["recorded"], hit["camera"]) == ("2019-02-12T23:30:00-08:00", MARKUP)
    visual = talks_api.get("search?q=tipping point&text=false").json()["hits"]
    assert [hit["matches"] for hit in visual] == [[]] * 6


def test_a_videos_shots_and_words_are_listed_and_exported(talks_api):
    listed = talks_api.get("shots?video=talk").json()
    assert [hit["shot"] for hit in listed] == ["talk_1", "talk_2", "talk_3"]
    tracks = talks_api.get("transcript?video=talk").json()["tracks"]
    assert [track["source"] for track in tracks] == ["talk.de.vtt", "talk.en.vtt", "screen"]
    assert tracks[1]["lines"][-1] == {"start": 2.4, "end": 2.9, "text": "Goodbye"}
    german = "1\n00:00:01,200 --> 00:00:01,900\nDie alten Häuser\n"
    assert talks_api.get("subtitles?video=talk").text == german
    screen = talks_api.get("subtitles?video=talk&track=2&format=text")
    assert screen.text == "hello from talk\n"
    assert screen.headers["content-type"] == "text/plain; charset=utf-8"
    picked = talks_api.post("export", json={"format": "srt", "hits": [listed[1]]})
    assert picked.text == german.replace("00:00:01", "00:00:00")
