from fractions import Fraction

import pytest
from opentimelineio import opentime

from shotseek.extractors.decoders.headers import read_facts
from shotseek.pipeline.exporting.footage import Footage
from shotseek.pipeline.formats.timecodes import Counting, read_timecode


@pytest.mark.parametrize(
    ("rate", "timecode", "frame"),
    [
        ("2997/100", "01:00:00;00", 107_892),
        ("2997/100", "01:00:00:00", 108_000),
        ("2997/125", "01:00:00:05", 86_405),
        ("15", "01:00:00:14", 54_014),
        ("100", "01:00:00:99", 360_099),
        ("120000/1001", "01:00:00;00", 431_568),
        ("120000/1001", "01:00:00:00", 432_000),
        ("120", "01:00:00:119", 432_119),
        ("240", "01:00:01:200", 864_440),
    ],
)
def test_a_file_starts_at_its_timecode(ffmpeg, tmp_path, rate, timecode, frame):
    source = ("-f", "lavfi", "-i", f"color=s=32x32:r={rate}:d=0.3", "-timecode", timecode)
    scale = ("-video_track_timescale", Fraction(rate).numerator)
    ffmpeg(*source, *scale, tmp_path / "a.mov")
    assert Footage(tmp_path / "a.mov").first_frame == frame


@pytest.mark.parametrize(
    ("track", "given", "rate", "meant", "frame"),
    [
        ("30000/1001", "01:01:00;17", "60000/1001", "01:01:00;34", 219_414),
        ("25", "10:00:00:24", "100", "10:00:00:96", 3_600_096),
        ("50", "00:00:01:49", "25", "00:00:01:24", 49),
    ],
)
def test_a_timecode_track_may_have_its_own_rate(ffmpeg, tmp_path, track, given, rate, meant, frame):
    timed, out = tmp_path / "timed.mov", tmp_path / "a.mov"
    ffmpeg("-f", "lavfi", "-i", f"color=s=32x32:r={track}:d=0.3", "-timecode", given, timed)
    video = ("-f", "lavfi", "-i", f"color=s=32x32:r={rate}:d=0.3")
    ffmpeg(*video, "-i", timed, "-map", 0, "-map", "1:d", "-c:d", "copy", out)
    if ";" in given:  # copying the track loses the flag of drop frame
        entry = b"tmcd" + (1).to_bytes(8) + bytes(7)
        out.write_bytes(out.read_bytes().replace(entry + b"\0", entry + b"\1"))
    assert read_facts(out).timecode == meant
    assert Footage(out).first_frame == frame


@pytest.mark.parametrize("rate", [Fraction(30000, 1001), Fraction(60000, 1001)])
@pytest.mark.parametrize("drop", [False, True])
def test_frames_are_counted_as_opentimelineio_counts_them(rate, drop):
    for frame in [*range(0, 2_500_000, 1799), *range(40_000)]:
        time = opentime.RationalTime(frame, float(rate))
        timecode, counting = opentime.to_timecode(time, float(rate), drop), Counting.at(rate, drop)
        assert read_timecode(timecode, rate) == (frame, counting)
        assert counting.timecode(frame) == timecode


@pytest.mark.parametrize("timecode", ["01:00:00:25", "noon"])
def test_a_timecode_that_does_not_fit_is_reported(ffmpeg, tmp_path, capsys, timecode):
    source = ("-f", "lavfi", "-i", "color=s=32x32:r=25:d=0.1")
    ffmpeg(*source, "-metadata", f"timecode={timecode}", tmp_path / "a.mkv")
    assert Footage(tmp_path / "a.mkv").first_frame == 0
    assert f"timecode '{timecode}', which does not fit 25 frames" in capsys.readouterr().err
