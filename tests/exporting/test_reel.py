"""A reel shows the picks' frames in order, whatever their videos are like, with their sound."""

import threading
from dataclasses import replace

import av
import numpy as np
import pytest

import shotseek
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.pipeline.exporting import reel_sound
from shotseek.pipeline.exporting.burn_in import Caption
from shotseek.pipeline.exporting.footage import Footage
from shotseek.pipeline.exporting.stopping import go_on
from tests.exporting.archive import ODD, VIDEOS, first_number
from tests.exporting.test_cutting import GROUPS, numbers, sound_of
from tests.exporting.test_tracks import tone, tones
from tests.support.videos import COLOURS, write_video


def frames_of(archive, name, start, stop):
    start, end = (round(float(frame / VIDEOS[name].rate), 3) for frame in (start, stop))
    return replace(archive.shot(f"{name}_2"), start=start, end=end)


def test_a_reel_has_exactly_the_frames_in_the_order_picked(archive, tmp_path):
    picks = [("tape", 44, 64), ("pal", 21, 22), ("tape", 3, 5), (ODD, 20, 44), ("pal", 0, 64)]
    shares, hits = [], [frames_of(archive, *pick) for pick in picks]
    made = archive.export(hits, out := tmp_path / "reel.mp4", on_progress=shares.append)
    assert (made.format, list(tmp_path.iterdir())) == ("reel", [out])
    assert numbers(out) == [first_number(n) + at for n, *ends in picks for at in range(*ends)]
    assert [frame.time for frame in PyAVReader(out)] == pytest.approx(np.arange(111) / 25)
    assert (shares, len(shares) > 100, shares[-1]) == (sorted(shares), True, pytest.approx(1))
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")


def test_sound_is_in_step_after_many_shots_of_mixed_rates(archive, tmp_path):
    names = ["pal", "drop", "film", ODD, "fast", "tape", "ntsc"] * 9
    hits = [frames_of(archive, name, 27, 34) for name in names]
    archive.export(hits, out := tmp_path / "reel.mp4", rate=29.97)
    rate, shown, samples = 30000 / 1001, np.array(numbers(out)), sound_of(out)
    assert len(shown) == round(sum(7 / VIDEOS[name].rate for name in names) * rate)
    assert set(shown % 100) == set(range(27, 34))
    assert len(samples) / 48000 == pytest.approx(len(shown) / rate, abs=0.03)
    cuts = np.flatnonzero(np.diff(shown // 100, prepend=-1)) / rate
    due = [
        cut + 3 / VIDEOS[name].rate for cut, name in zip(cuts, names, strict=True) if name != ODD
    ]
    loud = np.flatnonzero(np.abs(samples) > 0.3) / 48000
    assert loud[np.diff(loud, prepend=-1) > 0.03] == pytest.approx(due, abs=0.003)


def test_other_shapes_are_boxed_and_keep_their_colours(archive, tmp_path):
    archive.export(
        [f"{ODD}_2", "upright_1", "wide_3"], out := tmp_path / "reel.mp4", size="448X256"
    )
    with av.open(out) as container:
        [stream] = container.streams  # no pick has sound
        assert (stream.width, stream.height, stream.pix_fmt) == (448, 256, "yuv420p")
    frames = [frame.render(224, 128) for frame in PyAVReader(out)]
    found = [frames[n][y, x] for n in (0, 30, -1) for x, y in ((112, 70), (20, 70), (112, 120))]
    green, red, blue, black = COLOURS["green"], COLOURS["red"], COLOURS["blue"], (0, 0, 0)
    expected = [green, green, green, red, black, red, blue, blue, black]
    assert np.array(found) == pytest.approx(np.array(expected), abs=8)


def test_each_frame_has_its_file_and_timecode_burnt_in(archive, tmp_path):
    archive.export(frames_of(archive, "drop", 28, 32), out := tmp_path / "a.mp4", burn_in=True)
    labels = [f"00:00:59;{n}" for n in (27, 28, 29)] + [f"00:01:00;0{n}" for n in range(5)]
    drawn = {(name, label): np.zeros((128, 224)) for name in ("drop.mov", "") for label in labels}
    for (name, label), luma in drawn.items():
        Caption(name, 224, 128).draw([luma], label)
    with av.open(out) as container:
        bars = [frame.to_ndarray()[116:128] for frame in container.decode(video=0)]
    read = [min(drawn, key=lambda key: np.square(drawn[key][116:] - bar).sum()) for bar in bars]
    assert read == [("drop.mov", label) for label in (*labels[1:3], *labels[5:7])]


@pytest.mark.parametrize(
    ("extension", "tracks", "expected"),
    [
        ("mov", [tone(440, "gt(t,3)"), "0", tone(700)], {440: 0.4, 700: 0.4}),
        ("mkv", ["0|0", f"{tone(440, 'gt(t,3)')}|{tone(700)}", f"{tone(900)}|0"], {440: 0.4}),
        ("mov", [f"0|0|{tone(440)}|{tone(700)}|0|{tone(900)}"], {440: 0.3}),
        ("mov", ["|".join(["0"] * 10 + [tone(440)] * 2)], {440: 0.4}),
    ],
    ids=["microphones", "alternatives", "surround", "many"],
)
def test_what_the_left_side_plays_late_in_a_file(ffmpeg, tmp_path, extension, tracks, expected):
    arguments = ["-i", write_video(tmp_path / "a.mp4", 90, options=GROUPS)]
    for track in tracks:
        arguments += ["-f", "lavfi", "-i", f"aevalsrc='{track}':d=3.6:s=8000"]
    for number in range(1 + len(tracks)):
        arguments += ["-map", number]
    flags = ("-c:v", "copy", "-c:a", "pcm_s16le", "-output_ts_offset", 7)
    ffmpeg(*arguments, *flags, path := tmp_path / f"b.{extension}")
    reel_sound.record(Footage(path), [(3, 24000, out := tmp_path / "samples")], go_on)
    assert tones(np.fromfile(out, np.float32)[::2]) == expected


def test_a_stopped_reel_leaves_nothing(archive, tmp_path):
    stop = threading.Event()
    with pytest.raises(shotseek.ShotseekError, match="stopped"):
        archive.export("pal_1", tmp_path / "a.mp4", stop=stop, on_progress=lambda _: stop.set())
    assert not list(tmp_path.iterdir())


def test_each_export_of_clips_lists_their_sources(archive, tmp_path):
    first = archive.export(["pal_3", "drop_1"], tmp_path, "clips", handles=0.1)
    second = archive.export("tape_1", tmp_path, "clips")
    assert numbers(tmp_path / "001_pal_3.mp4") == [*range(41, 64)]
    assert [first.sources, second.sources] == [f"{tmp_path}/sources{n}.csv" for n in ("", "-2")]
    listed = [(hit.shot, hit.start, hit.columns["clip"]) for hit in archive.picks(first.sources)]
    assert listed == [("pal_3", 1.64, "001_pal_3.mp4"), ("drop_1", 0, "002_drop_1.mp4")]
