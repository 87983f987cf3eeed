"""A large collection at a small size: sketched, with two models, and shots of every kind."""

import zlib
from types import SimpleNamespace

import numpy as np
import pytest

import shotseek
from shotseek.indexes import building
from shotseek.pipeline.common.digests import keys_of
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing.stages.publish import publish
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.models.loading import RECIPES
from shotseek.pipeline.models.model import Model
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.generation import Origin
from shotseek.pipeline.store.seals import seal_and_move
from shotseek.pipeline.store.shot_table import ShotTable, Video
from shotseek.pipeline.store.store import Store

DIM = 48
CONCEPTS = ["hot dog", "dogsled", "dog", "beach", "ball", "cat"]
IMPORTED = ColumnSpec("mxnet", "features", 1, "float16", {"imported": True})


def text_vector(text):
    vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=DIM)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


class Seeded(Model):
    def embed_texts(self, texts):
        return np.stack([text_vector(text) for text in texts])

    def embed_shots(self, features):
        raise NotImplementedError


def shot_table(random):
    """Shots overlap, leave gaps and are out of order. The last videos are only imported ids."""
    videos, rows = [], []
    for number in range(200):
        count, imported = int(random.integers(1, 30)), number >= 190
        name = f"{number:05}" if imported else f"f{number % 3}/sub/{number}"
        videos.append(Video(name, None if imported else f"{name}.mp4", f"Clip no{number}"))
        starts = random.integers(1, 9, count).cumsum() * (np.nan if imported else 1.0)
        ends = starts + random.integers(1, 6, count)
        rows += [(f"{name}_{n + 1}", number, starts[n], ends[n]) for n in random.permutation(count)]
    ids, video_of, starts, ends = zip(*rows, strict=True)
    arrays = np.array(video_of, np.int32), np.array(starts), np.array(ends)
    return ShotTable(videos, list(ids), keys_of(ids), *arrays)


def add_model(store, table, seed, lacking):
    card = Card("seeded", [IMPORTED], DIM, "fusion", 0.3, {"seed": seed}, CONCEPTS)
    with store.draft() as draft:
        card.save(draft)
        seal_and_move(draft, store.model_folder(card.id))
    random = np.random.default_rng(seed)
    vectors = random.normal(size=(len(table), DIM)) + random.normal(size=(200, DIM))[table.video_of]
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)
    keys, ids, count = table.keys[lacking:], table.ids[lacking:], len(table) - lacking
    cells = np.stack([random.integers(len(CONCEPTS), size=count), random.uniform(0.6, 1, count)], 1)
    with store.writing(card.columns) as writers:
        for column, values in zip(card.columns, (vectors[lacking:], cells), strict=True):
            writers[column].add(keys, ids, np.ones(count), [values])
    return card, vectors.astype(np.float32)


@pytest.fixture(scope="package")
def large(tmp_path_factory):
    """Its index is a base with an addition. Model `b` lacks the first shot. No video is there."""
    store = Store.open_or_create(tmp_path_factory.mktemp("large") / "store")
    table = shot_table(np.random.default_rng(0))
    (a, a_vectors), (b, b_vectors) = (add_model(store, table, n + 1, n) for n in range(2))
    arrays = (table.ids, table.keys, table.video_of, table.starts, table.ends)
    fewer = ShotTable(table.videos, *(each[50:] for each in arrays))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(building, "MOST_EXACT_ROWS", 1000)
        patch.setitem(RECIPES, "seeded", f"{__name__}:Seeded")
        for each in (fewer, table):
            publish(
                store,
                each,
                Origin("/offline", [], []),
                {"a": a, "b": b},
                ["a", "b"],
                True,
                Machine(device="cpu"),
            )
        assert len(list(store.path.glob("generations/*/*/added/sketch"))) == 2
        yield SimpleNamespace(
            path=store.path,
            opened=shotseek.open(store.path),
            table=table,
            vectors={"a": a_vectors, "b": b_vectors},
        )


@pytest.fixture
def store(path):
    """At the module's own `path`, without the concepts that an earlier test saved."""
    (path / "work/concepts/saved.json").unlink(missing_ok=True)
    return shotseek.open(path)
