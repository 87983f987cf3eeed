"""The routes of the concepts that users save."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from shotseek.pipeline.common.results import SavedConcept
from shotseek.web.answers import answer
from shotseek.web.dependencies import Store

router = APIRouter(prefix="/saved-concepts", max_body_size=1_000_000)


class SavedSearch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: str = ""
    like: list[str] = []
    unlike: list[str] = []


@router.get("", response_model=list[SavedConcept])
def saved_concepts(store: Store) -> Response:
    return answer(list(store.saved_concepts()))


@router.put("/{name:path}", response_model=SavedConcept)
def save_concept(name: str, search: SavedSearch, store: Store) -> Response:
    """It replaces any with that name."""
    saved = store.saved_concepts()
    return answer(saved.save(name, search.q, like=search.like, unlike=search.unlike))


@router.delete("/{name:path}", response_model=SavedConcept)
def delete_concept(name: str, store: Store) -> Response:
    return answer(store.saved_concepts().delete(name))
