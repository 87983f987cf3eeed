import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from shotseek.extractors import engine as engine_module
from shotseek.extractors import vitals
from shotseek.extractors.backbones.loaders import Network
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.engine import Engine
from shotseek.extractors.errors import DecodeError, ExtractorError
from shotseek.extractors.frames import Span
from shotseek.extractors.lanes import Lanes
from shotseek.extractors.runtime import Runtime
from shotseek.extractors.video import Job
from tests.support.probes import PROBES, Cramped, Overflowing, number_probe
from tests.support.videos import write_video

NUMBER = PROBES["number"]


@pytest.fixture
def engine(weights):
    engine = Engine(dict.fromkeys(PROBES, weights()), Runtime(torch.device("cpu"), torch.float32))
    engine.batch_sizes, engine.lanes = {"frame": 8, "clip": 1}, Lanes(engine.runtime, 3)
    return engine


def outcomes(engine, jobs, backbones=(NUMBER,)):
    finished = sorted(engine.run(jobs, backbones), key=lambda each: each.index)
    return [each.outcome for each in finished]


def numbers(output):
    return (
        np.concatenate(list(output.features(NUMBER, range(len(output.spans))).blocks))
        .ravel()
        .tolist()
    )


@pytest.mark.parametrize("threads", [1, 4])
def test_batches_fill_across_videos_without_mixing_them(engine, tmp_path, monkeypatch, threads):
    sizes, call = [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda self, x: sizes.append(len(x)) or call(self, x))
    engine.decoding_threads = threads
    jobs = [Job(write_video(tmp_path / f"{n}.mp4", 38, first=100 * n), "whole") for n in range(7)]
    found = [numbers(output) for output in outcomes(engine, jobs)]
    assert found == [[100 * n + 6, 100 * n + 18, 100 * n + 31] for n in range(7)]
    assert sorted(sizes) == [5, 8, 8]


def test_decoding_goes_on_while_a_network_runs(engine, tmp_path, monkeypatch):
    all_decoded, overlapped, call = threading.Event(), [], Network.__call__

    def wait_for_the_decoder(self, pixels):
        overlapped.append(all_decoded.wait(60))
        return call(self, pixels)

    monkeypatch.setattr(Network, "__call__", wait_for_the_decoder)
    jobs = [Job(write_video(tmp_path / "a.mp4", 300), "whole")]
    list(
        engine.run(jobs, [NUMBER], progress=lambda _, seconds: seconds > 11.9 and all_decoded.set())
    )
    assert overlapped == [True] * 3


@pytest.mark.parametrize(
    ("shots", "backbones", "passes"),
    [
        ("detect", ["key colour"], 1),
        ("whole", ["number", "colour", "key colour"], 1),
        ("detect", ["number", "colour", "key colour"], 2),
        ([Span(0, 1)], ["number", "colour", "numbers"], 1),
        ("detect", ["numbers"], 2),
    ],
)
def test_backbones_share_one_decode(engine, tmp_path, monkeypatch, shots, backbones, passes):
    opened, frames = [], PyAVReader.__iter__
    monkeypatch.setattr(PyAVReader, "__iter__", lambda self: opened.append(1) or frames(self))
    job = Job(write_video(tmp_path / "a.mp4", 25), shots)
    probes = PROBES | {"key colour": replace(PROBES["colour"], adaptive=True)}
    outcomes(engine, [job], [probes[name] for name in backbones])
    assert len(opened) == passes


def test_a_bad_video_costs_only_itself(engine, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"junk")
    good = Job(write_video(tmp_path / "good.mp4", 13), "whole")
    before, bad, after = outcomes(engine, [good, Job(tmp_path / "bad.mp4", "whole"), good])
    assert isinstance(bad, DecodeError)
    assert numbers(before) == numbers(after) == [6]


def test_lanes_run_side_by_side_and_leave_other_threads_their_cores(engine):
    before, together = torch.get_num_threads(), threading.Barrier(3, timeout=60)
    torch.set_num_threads(3)
    try:
        lanes = Lanes(engine.runtime)
        running = [lanes.submit(lambda: (together.wait(), torch.get_num_threads())) for _ in "abc"]
        assert sorted(each.result() for each in running) == [(0, 1), (1, 1), (2, 1)]
        assert ThreadPoolExecutor().submit(torch.get_num_threads).result() == 3
    finally:
        torch.set_num_threads(before)


def test_lanes_end_with_their_engine(engine):
    before = set(threading.enumerate())
    lanes = Lanes(engine.runtime, 2)
    threads = set(threading.enumerate()) - before
    del lanes
    gc.collect()
    for thread in threads:
        thread.join(60)
    assert [thread.is_alive() for thread in threads] == [False, False]


def test_a_batch_that_overflows_fp16_is_done_in_fp32(weights, tmp_path):
    engine = Engine({"number": weights()}, Runtime(torch.device("cpu"), torch.float16))
    job = Job(write_video(tmp_path / "a.mp4", 25), "whole")
    assert numbers(outcomes(engine, [job], [number_probe(Overflowing)])[0]) == [6, 18]


def test_a_task_lasts_until_its_last_thread_is_done():
    with vitals.doing("computing"):
        with vitals.doing("computing"):
            before = vitals.steps["computing"]
        assert vitals.steps["computing"] > before
    assert "computing" not in vitals.steps


def test_a_decode_that_fails_midway_starts_again_cleanly(engine, tmp_path, monkeypatch):
    class Failing(PyAVReader):
        def __iter__(self):
            yield from super().__iter__()
            raise DecodeError("gave up")

    other = write_video(tmp_path / "other.mp4", 75, first=500)
    readers = Failing(other), PyAVReader(tmp_path / "a.mp4")
    monkeypatch.setattr(Engine, "_readers", lambda *_: (each for each in readers))
    [output] = outcomes(engine, [Job(write_video(tmp_path / "a.mp4", 25), "whole")])
    assert (output.spans, numbers(output)) == ([Span(0, 1)], [6, 18])


def test_finding_shots_can_be_interrupted(engine, tmp_path, monkeypatch):
    read, frames = [], PyAVReader.__iter__
    monkeypatch.setattr(PyAVReader, "__iter__", lambda s: (read.append(f) or f for f in frames(s)))
    jobs = [Job(write_video(tmp_path / "a.mp4", 50), "detect")]
    with pytest.raises(ZeroDivisionError):
        list(engine.run(jobs, [PROBES["numbers"]], progress=lambda *_: 1 / 0))
    assert len(read) == 1


def test_a_failing_network_stops_the_decoders(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(engine_module, "QUEUE_LENGTH", 1)
    monkeypatch.setattr(Network, "__call__", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        outcomes(engine, [Job(write_video(tmp_path / "a.mp4", 200), "whole")] * 3)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("decode")]


def test_a_decoder_that_waits_for_a_slow_network_shows_signs_of_life(engine, tmp_path, monkeypatch):
    path, call, seen = write_video(tmp_path / "a.mp4", 200), Network.__call__, set()
    engine.batch_sizes = {"frame": 1}

    def slow(self, pixels):
        deadline = time.monotonic() + 60
        while len(seen) < 8 and time.monotonic() < deadline:
            seen.add(vitals.steps[path])
            time.sleep(0.15)
        return call(self, pixels)

    monkeypatch.setattr(engine_module, "QUEUE_LENGTH", 1)
    monkeypatch.setattr(Network, "__call__", slow)
    outcomes(engine, [Job(path, "whole")])
    assert len(seen) == 8


def cramped(folder, room, device="cpu"):
    """What a network with room for so many pictures gives for a video of 16 samples."""
    (folder / "weights").write_text(str(room))
    engine = Engine({"number": folder / "weights"}, Runtime(torch.device(device), torch.float32))
    engine.batch_sizes, engine.lanes = {"frame": 8, "clip": 1}, Lanes(engine.runtime, 1)
    job = Job(write_video(folder / "a.mp4", 200), "whole")
    return numbers(outcomes(engine, [job], [number_probe(Cramped)])[0])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_out_of_memory_halves_the_batch_for_good(tmp_path, device):
    assert cramped(tmp_path, 3, device) == [int(6.25 + 12.5 * n) for n in range(16)]
    assert (tmp_path / "tries").read_text().split() == ["8", "4", *["2"] * 8]


def test_no_room_for_one_picture_is_a_clear_error(tmp_path):
    with pytest.raises(ExtractorError, match="too little free memory to run number on one frame"):
        cramped(tmp_path, 0)
