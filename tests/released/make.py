"""Write the sample of a new format version: python -m tests.released.make NAME /videos

Run it once for each version, and never for one that is released. The store remembers the second
argument, a folder that is made and removed again, so give one that says nothing about you.
"""

import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

import shotseek
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.pipeline.training.sizes import SIZES
from tests.support import probes, toy
from tests.support.runs import RELEASED, run_index
from tests.support.videos import write_video

QUERY = "a red wall NOT blue"


def hits_by_mode(store):
    with shotseek.open(store) as opened:
        modes = ("embedding", "concept", "fusion")
        return {mode: asdict(opened.search(QUERY, mode=mode))["hits"] for mode in modes}


def make(name, source, scratch):
    BACKBONES.update(probes.PROBES)
    for probe in probes.PROBES:
        (scratch / "weights" / probe).mkdir(parents=True)
        (scratch / "weights" / probe / "weights").write_text(probe)
    os.environ["SHOTSEEK_WEIGHTS"] = str(scratch / "weights")
    sample = scratch / name
    store, model = sample / "store", sample / "colours"

    clips, captions, val = toy.write_toy_collection(scratch)
    run_index(clips, scratch / "clips", backbones=["colour"], shots="whole")
    size, schedule = SIZES["small"]
    tiny = replace(size, dim=16, video_gru=4, text_gru=4, filters=4, word_dim=8)
    SIZES["small"] = tiny, replace(schedule, rate=0.02, decay=1, halve_after=99, stop_after=99)
    shotseek.train(
        scratch / "clips", captions, val, model, recipe="phrase", size="small", epochs=60
    )
    (model / "curves.png").unlink()

    # A history with every kind of commit: updates, a removal, an import and a compaction.
    write_video(source / "trip.mp4", [("red", 25), ("green", 50)])
    write_video(source / "gone.mp4", [("yellow", 25)], first=100)
    run_index(source, store, models=[str(model)], backbones=["number"])
    (source / "gone.mp4").unlink()
    write_video(source / "sea.mp4", [("blue", 25)], first=200)
    (source / "broken.mp4").write_text("junk")
    run_index(source, store)
    shotseek.gc(store)
    (scratch / "id.txt").write_text("trip_1\nsea_1\n")
    np.save(scratch / "features.npy", np.array([[1.0, 2], [3, 4]]))
    shotseek.import_features(scratch, store, name="mine", rows="shots")

    expected = {"query": QUERY, "hits_of_first_source": hits_by_mode(store)}

    # A second drive, which the tests will find unplugged, and users' own work.
    write_video(
        (drive := source.with_name(f"{source.name}-drive")) / "far.mp4", [("red", 9)], first=400
    )
    (drive / "far.srt").write_text("1\n00:00:00,000 --> 00:00:00,300\nHello from afar.\n")
    try:
        run_index(None, store, add_sources=drive, exclude="proxies")
    finally:
        shutil.rmtree(drive)

    with shotseek.open(store) as opened:
        opened.collection("Best").add("trip_2", note="The green one")
        opened.saved_concepts().save("our sea", like="sea_1", unlike="trip_1")
        expected |= {"status": asdict(opened.status()), "hits": hits_by_mode(store)}
        del expected["status"]["sources"]  # they tell what is connected now
    (sample / "expected.json").write_text(json.dumps(expected, indent=1))
    shutil.rmtree(store / "cache")
    shutil.copytree(source, sample / "videos")
    shutil.make_archive(str(RELEASED / name), "zip", sample)


if __name__ == "__main__":
    (videos := Path(sys.argv[2])).mkdir()
    try:
        with tempfile.TemporaryDirectory() as folder:
            make(sys.argv[1], videos, Path(folder))
    finally:
        shutil.rmtree(videos)
