"""A zero-shot store whose encoder is known by heart, so that its confidences mean something.

Each word has a random direction, and a text is the sum of its words'. A shot is described likewise.
"""

import zlib

import numpy as np
from safetensors.numpy import save

from shotseek.pipeline.common.digests import keys_of
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.concepts.words import words
from shotseek.pipeline.indexing.stages.publish import publish
from shotseek.pipeline.models.card import WEIGHTS, Card
from shotseek.pipeline.models.inputs import unit_rows
from shotseek.pipeline.models.loading import RECIPES
from shotseek.pipeline.models.zero_shot import DEVIATIONS, ZeroShotModel
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.generation import Origin
from shotseek.pipeline.store.reading import Ragged
from shotseek.pipeline.store.seals import seal_and_move
from shotseek.pipeline.store.shot_table import ShotTable, Video
from shotseek.pipeline.store.store import Store

DIM = 1024
CONCEPTS = ["dog", "beach", "giraffe"]
FEATURES = ColumnSpec("worded", "features", DIM, "float16", {"imported": True})
MACHINE = Machine(device="cpu")


def vectors_of(texts):
    def direction(word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=DIM)

    kept = ([word for word in words(text) if word not in ("a", "on")] for text in texts)
    return unit_rows(np.array([sum(map(direction, each)) for each in kept]))


def sentence_vectors(texts):
    return vectors_of([f"any {text}" for text in texts])  # "any" is what all sentences share


def shot_vectors(texts):
    return vectors_of([f"scene {text}" for text in texts])


def ordinary():
    """Some of them fit any shot better than others do, as real ones would."""
    leaning = np.resize(np.float32([0.2, -0.2]), 40)[:, None] * vectors_of(["scene"])
    return unit_rows(sentence_vectors([f"common{number}" for number in range(40)]) + leaning)


class Worded(ZeroShotModel):
    def embed_texts(self, texts):
        return sentence_vectors(texts)


RECIPES["worded"] = f"{__name__}:Worded"


def _model(store, card):
    model = Worded(store.model_folder(card.id), card, MACHINE)
    if not model.folder.exists():
        with store.draft() as draft:
            vectors = {"ordinary": ordinary()[:20], "everyday": ordinary()[20:]}
            (draft / WEIGHTS).write_bytes(save(vectors | {"concepts": model.embed_texts(CONCEPTS)}))
            card.save(draft)
            seal_and_move(draft, model.folder)
    return model


def write_worded_store(path, shots_by_video, lacking=(), trained=None):
    """Each video has a list of its shots' descriptions. Writing again publishes other videos.

    The shots in `lacking` get no embedding. `trained` is the recipe of a second model.
    """
    store = Store.open_or_create(path)
    network = {"ordinary": "", "deviations": DEVIATIONS}
    models = {"zero-shot": Card("worded", [FEATURES], DIM, "embedding", 0.1, network, CONCEPTS)}
    if trained:
        models["trained"] = Card(trained, [FEATURES], DIM, "embedding", 0.1, {}, CONCEPTS[:1])
    rows = [
        (f"{video}_{n + 1}", number, 2.0 * n, text)
        for number, (video, texts) in enumerate(shots_by_video.items())
        for n, text in enumerate(texts)
    ]
    ids, video_of, starts, texts = zip(*rows, strict=True)
    videos, starts = [Video(name, f"{name}.mp4") for name in shots_by_video], np.array(starts)
    table = ShotTable(
        videos, [*ids], keys_of(ids), np.array(video_of, np.int32), starts, starts + 2
    )
    has = [row for row, shot in enumerate(ids) if shot not in lacking]
    features = Ragged(shot_vectors(texts)[has], np.arange(len(has) + 1))
    for card in models.values():
        embeddings, scores = _model(store, card).embed_shots([features])
        cells = np.stack([np.nonzero(found := scores > 0.5)[1], scores[found]], axis=1)
        with store.writing(card.columns) as writers:
            named = table.keys[has], [ids[row] for row in has]
            writers[card.columns[0]].add(*named, np.ones(len(has)), [embeddings])
            writers[card.columns[1]].add(*named, found.sum(axis=1), [cells])
    publish(store, table, Origin("/offline", [], []), models, ["zero-shot"], True, MACHINE)
    return path
