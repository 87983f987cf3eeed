import json

import pytest

from benchmarks.extraction.__main__ import main
from tests.support.videos import write_video


def test_the_three_programs_see_the_same_shots_and_their_times_are_compared(tmp_path):
    pytest.importorskip("decord")
    write_video(tmp_path / "open-videos/a.mp4", [("red", 25), ("blue", 25)])
    (tmp_path / "trecvid").mkdir()
    (tmp_path / "trecvid/v3c1-shot-durations.csv").write_text("duration,count\n1.0,1\n")
    options = ["--cases", "resnet50", "--seeded", "--height", "144", "--device", "cpu"]
    main([str(tmp_path), "--build", str(tmp_path), *options])

    results = json.loads((tmp_path / "bench/extract.json").read_text())
    case = results["cases"]["resnet50"]
    script, floor, ours = (case[name]["seconds"] for name in ("script", "floor", "shotseek"))
    assert (results["video_seconds"], results["shots"]) == (2, 2)
    assert results["speedup"] == pytest.approx(script / ours, rel=0.02)
    assert results["share_of_floor"] == pytest.approx(floor / ours, rel=0.02)
    assert results["min_cosine"] > 0.99
    assert case["centred_cosines"]["resnet50"] > 0.9  # swapped shots would give -1
