import shutil

import pytest
import torch

from shotseek.pipeline.indexing.stages import embed, parts
from shotseek.pipeline.models.dual_task import DualTaskModel
from shotseek.pipeline.store.generation import current_generation
from shotseek.pipeline.store.reading import SegmentReader
from shotseek.pipeline.store.store import Store
from tests.support.videos import write_video


def test_embedding_goes_on_in_smaller_batches(archive, monkeypatch):
    archive.put(a=0, b=1, c=2)
    expected, embed_shots = archive.fresh(), DualTaskModel.embed_shots

    def on_a_small_gpu(model, features):
        if len(features[0]) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return embed_shots(model, features)

    monkeypatch.setattr(DualTaskModel, "embed_shots", on_a_small_gpu)
    archive.index()
    archive.check_equals(expected)


def test_a_long_shot_is_embedded_the_same_without_being_held(archive, monkeypatch):
    archive.put(short=0)
    scenes = [(colour, 30) for colour in ("red", "blue", "green", "yellow", "red")]
    write_video(archive.source / "long.mp4", scenes, rate=2)
    archive.options = archive.options | {"shots": "whole"}
    archive.index()
    whole = stored_embeddings(archive.store)
    shutil.rmtree(archive.store)
    monkeypatch.setattr(embed, "BLOCK_FRAMES", 16)
    monkeypatch.setattr(parts, "BLOCK_ROWS", 16)
    read, sizes = SegmentReader.rows, []

    def rows(segment, wanted):
        found = read(segment, wanted)
        sizes.append(len(found) if found.dtype == "float16" else 0)  # features, and not words
        return found

    with monkeypatch.context() as patch:
        patch.setattr(SegmentReader, "rows", rows)
        archive.index()
    assert max(sizes) == 16
    assert stored_embeddings(archive.store) == pytest.approx(whole, abs=1e-3)


def stored_embeddings(path):
    generation = current_generation(store := Store(path))
    [column] = (column for column in store.history.segments if column.name == "embeddings")
    return store.column(column).read(generation.shots.keys).values
