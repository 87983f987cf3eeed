"""A researcher's vector over HTTP."""

import numpy as np

import shotseek
from tests.search.test_own_model import saved


def test_a_vector_comes_as_the_body_and_never_as_a_path(api, archive, tmp_path):
    arrays = shotseek.open(archive.store).arrays()
    blue = arrays.embeddings("colour")[arrays.shots()["shot"].tolist().index("trips/sea_1")]
    hits = api.post("search?model=colour&k=2", content=saved(blue)).json()["hits"]
    assert {hit["shot"] for hit in hits} == {"trips/sea_1", "trips/day one_3"}
    np.save(file := tmp_path / "ones.npy", np.ones(len(arrays.shots()["shot"])))
    for name in ("vector", "fuse"):
        refusal = api.get("search", params={"q": "red", name: str(file)}).json()["detail"]
        assert refusal == f"{name}: Extra inputs are not permitted."
