"""A beep that comes with a flash in the source does so in clips and previews, and is as loud."""

from dataclasses import replace

import av
import numpy as np
import pytest

import shotseek
from tests.support.runs import run_index, unpack_release

FLASH, SECONDS, LOUDNESS = 2.4, 0.2, 0.5
DURING = f"between(t,{FLASH - 0.0001},{FLASH + SECONDS - 0.0001})"
SOURCES = {
    "phone.mp4": "-c:a aac",
    "camera.mov": "-c:v mpeg4 -c:a pcm_s16le",
    "tape.avi": "-c:v mpeg4 -c:a pcm_s16le",
    "broadcast.ts": "-c:v mpeg2video -bf 2 -c:a mp2 -output_ts_offset 600",
    "web.webm": "-c:v libvpx -c:a libopus",
}


@pytest.fixture(scope="module")
def opened(ffmpeg, weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("in step")
    (folder / "videos").mkdir()
    picture = f"color=black:64x64:25:d=4,negate=enable='{DURING}'"
    sound = f"aevalsrc='{LOUDNESS}*sin(2*PI*1000*t)*{DURING}':d=4:s=48000:c=stereo"
    outputs = [x for name, how in SOURCES.items() for x in (*how.split(), folder / "videos" / name)]
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, *outputs)
    model = unpack_release("format-1", folder / "release") / "colours"
    run_index(folder / "videos", folder / "store", models=[model], weights=weights(), shots="whole")
    return shotseek.open(folder / "store")


def flash_in(path):
    with av.open(path) as container:
        frames = container.decode(video=0)
        return next(each.time for each in frames if each.to_ndarray(format="gray").mean() > 128)


@pytest.mark.parametrize("name", SOURCES)
def test_a_beep_comes_with_its_flash(opened, tmp_path, name):
    hit = replace(opened.whole(name), start=1.6, end=3.2)
    [clip] = opened.export(hit, tmp_path / "clips", "clips").files
    for path in (clip, opened.preview(hit)):
        with av.open(path) as container:
            stream = container.streams.audio[0]
            frames = list(container.decode(stream))
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        loud = np.flatnonzero(np.abs(samples) > LOUDNESS / 2)
        assert flash_in(path) == pytest.approx(FLASH - 1.6)
        heard = frames[0].time + loud[[0, -1]] / stream.rate
        assert heard == pytest.approx([FLASH - 1.6, FLASH + SECONDS - 1.6], abs=0.01)
        assert samples[loud[0] : loud[-1]].std() == pytest.approx(LOUDNESS / 2**0.5, rel=0.1)
