import struct
import subprocess

import pytest

from shotseek.extractors.decoders import tags
from shotseek.extractors.decoders.headers import read_facts
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.facts import Facts
from tests.support.videos import HEIGHT, WIDTH, write_video

SAVED = {"creation_time": "2024-02-02T23:09:57.000000Z"}
SONY_XML = """<?xml version="1.0"?>{}
<NonRealTimeMeta xmlns="urn:schemas-professionalDisc:nonRealTimeMeta:ver.2.00">
<CreationDate value="2021-05-06T07:08:09-05:00"/><Device manufacturer="Sony" modelName="{}"/>
<AcquisitionRecord><Group name="ExifGPS">
<Item name="LatitudeRef" value="S"/><Item name="Latitude" value="12:30:00.000"/>
<Item name="LongitudeRef" value="W"/><Item name="Longitude" value="77:00:36.000"/>
</Group></AcquisitionRecord></NonRealTimeMeta>"""


def box(name, content):
    return struct.pack(">I4s", 8 + len(content), name) + content


@pytest.fixture
def video(tmp_path):
    write_video(tmp_path / "plain.mp4", 3)
    return tmp_path / "plain.mp4"


def remux(video, name, *options):
    path = video.with_name(name)
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *options, path], check=True)
    return path


def test_a_file_that_says_nothing_has_only_its_size_and_rate(video):
    assert read_facts(video) == Facts(width=WIDTH, height=HEIGHT, rate=25)


@pytest.mark.parametrize("name", ["phone.mov", "phone.mkv"])
def test_a_phones_file_is_read_and_turned(tmp_path, name):
    def setup(stream):
        stream.set_display_rotation(90)
        stream.container.metadata.update(
            SAVED, make="Apple", model="iPhone X", location="+27.1281-100.2508/"
        )

    write_video(path := tmp_path / name, 3, setup=setup)
    assert read_facts(path) == Facts(
        "2024-02-02T23:09:57Z", "Apple iPhone X", 27.1281, -100.2508, HEIGHT, WIDTH, 25
    )


def test_broadcast_files_have_a_timecode_and_wide_pixels(video):
    options = "-f lavfi -i anullsrc=r=48000 -t 0.1 -vf setdar=4/3 -timecode 10:00:00:05"
    assert read_facts(remux(video, "news.mxf", *options.split())) == Facts(
        width=171, height=HEIGHT, rate=25, timecode="10:00:00:05", has_sound=True
    )


def with_sony_xml(video, doctype, model):
    xml = box(b"xml ", bytes(4) + SONY_XML.format(doctype, model).encode())
    video.write_bytes(video.read_bytes() + box(b"meta", bytes(4) + xml))
    return read_facts(video)


def test_sonys_xml_is_read(video):
    assert with_sony_xml(video, "", "ILCE-7M3") == Facts(
        "2021-05-06T07:08:09-05:00", "Sony ILCE-7M3", -12.5, -77.01, WIDTH, HEIGHT, 25
    )


def test_its_entities_are_not_expanded(video):
    assert with_sony_xml(video, '<!DOCTYPE a [<!ENTITY e "ILCE">]>', "&e;").camera is None


@pytest.mark.parametrize(
    ("found", "recorded"),
    [
        (SAVED | {"com.samsung.android.utc_offset": "+0530"}, "2024-02-03T04:39:57+05:30"),
        (SAVED | {"utc_offset": "+9999"}, "2024-02-02T23:09:57Z"),
        (SAVED | {"date": "2019-02-12T15:27:12+0800"}, "2019-02-12T15:27:12+08:00"),
        (SAVED | {"date": "20190212"}, "2019-02-12"),
        (SAVED | {"date": "2024-02-02"}, "2024-02-02T23:09:57Z"),
        (SAVED | {"date": "last summer"}, "2024-02-02T23:09:57Z"),
        ({"creation_time": "2005:03:04 12:00:01"}, "2005-03-04T12:00:01"),
        ({"creation_time": "1904-01-01T00:00:00.000000Z"}, None),
        ({"creation_time": "1970-01-01T00:00:07.000000Z"}, None),
        ({"modification_date": "0-01-01T00:00:00.000000Z"}, None),
    ],
)
def test_dates(found, recorded):
    assert tags.recorded(found) == recorded


@pytest.mark.parametrize(
    ("found", "camera"),
    [
        ({"com.android.manufacturer": "Google", "com.android.model": "Pixel 8"}, "Google Pixel 8"),
        ({"make": "Canon", "model": "Canon EOS R5"}, "Canon EOS R5"),
        ({"encoder": "DJIMavic3"}, "DJI Mavic3"),
        ({"company_name": "CANON", "product_name": "XF705"}, "CANON XF705"),
        ({"company_name": "FFmpeg", "product_name": "OP1a Muxer", "encoder": "Lavf61"}, None),
    ],
)
def test_cameras(found, camera):
    assert tags.camera(found) == camera


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("-33.8568+151.2153+004.2CRSWGS_84/", (-33.8568, 151.2153)),
        ("+5.5-3.25/", (5.5, -3.25)),
        ("+4030-07415.6/", (40.5, -74.26)),
        ("+403036-0741500/", (40.51, -74.25)),
        ("+00.0000+000.0000/", None),
        ("+95.0+010.0/", None),
        ("Paris", None),
    ],
)
def test_positions(text, position):
    assert tags.position({"location": text}) == position


def test_a_broken_file_fails_as_in_decoding(video):
    video.write_bytes(video.read_bytes()[:100])
    with pytest.raises(DecodeError):
        read_facts(video)


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("karma.mp4", ("2017-04-17T19:27:57", "GoPro HERO5", None, 854, 480)),
        ("max-heromode.mp4", ("2019-11-18T15:45:32", "GoPro Max", -117.3273, 848, 480)),
        ("meta.mov", ("2019-02-12T15:27:12+08:00", "Apple iPhone X", 100.2508, 720, 1280)),
        ("meta.mp4", ("2024-02-03T07:05:38Z", None, 112.6932, 1080, 1920)),
        ("sony-a7-xavc.MP4", ("2026-04-26T10:25:15+01:00", "Sony", None, 1920, 1080)),
    ],
)
def test_real_cameras(sample_data, name, facts):
    read = read_facts(sample_data / "camera" / name)
    assert (read.recorded, read.camera, read.longitude, read.width, read.height) == facts
