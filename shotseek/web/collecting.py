"""The routes of collections. Like all under /api, `Guard` refuses them to other sites' pages."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from shotseek.api.collecting import Collection
from shotseek.pipeline.collecting.records import MOST_ITEMS
from shotseek.pipeline.collecting.results import (
    CollectionChange,
    CollectionContents,
    Collections,
    Order,
)
from shotseek.pipeline.common.results import Hit, Part
from shotseek.pipeline.formats.hit_tables import annotated
from shotseek.pipeline.formats.references import KEY
from shotseek.web.answers import answer
from shotseek.web.dependencies import Store
from shotseek.web.exporting import PickedPart, Seconds

MOST_BYTES = 6_000_000  # of a body, which may hold all the picks that a browser has kept

router = APIRouter(prefix="/collections", max_body_size=MOST_BYTES)
By = Annotated[str, Query(max_length=100, description="Who asks. Each undoes only their own.")]
Name = Annotated[str, Path(description="A collection's id, or its name if that has no slash")]
Label = Annotated[str, Field(max_length=4096)]


def _collection(collection: Name, store: Store, by: By = "") -> Collection:
    return store.collection(collection, by=f"client {by}")


Named = Annotated[Collection, Depends(_collection, scope="function")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Naming(Body):
    name: str


class Added(BaseModel):
    """A search's hit will do."""

    shot: Label
    key: str | None = Field(None, pattern=f"^{KEY}$", description="Of the video's content")
    start: Seconds | None = None
    end: Seconds | None = None
    score: float = Field(0.0, allow_inf_nan=False)
    part: PickedPart | None = None
    video: Label = ""
    title: Label | None = None
    note: str = ""
    query: str = Field("", description="The one that found it")

    def as_hit(self) -> Hit:
        hit = Hit(self.shot, self.video, self.start, self.end, self.score, None, self.title)
        part = Part(self.part.start, self.part.end) if self.part else None
        hit = replace(hit, key=self.key, part=part)
        return annotated(hit, {"note": self.note, "query": self.query})


class Adding(Body):
    hits: list[Added] = Field(min_length=1, max_length=MOST_ITEMS)
    check: bool = Field(True, description="If false, footage that the store lacks is kept too")


class Removing(Body):
    items: list[str] = Field(max_length=MOST_ITEMS, description="Their ids")


class OfItem(Body):
    item: str = Field(description="Its id")


class Moving(OfItem):
    to: int | None = Field(None, description="The position that it is to have, from 1")
    before: str | None = Field(None, description="Or the id of the item that is to follow it")
    after: str | None = Field(None, description="Or that of the item that it is to follow")


class Sorting(Body):
    order: Order = "video"


class Trimming(OfItem):
    start: Seconds | None = None
    end: Seconds | None = None


class Noting(OfItem):
    text: str
    was: str | None = Field(None, description="As last read. If it has changed, both are kept.")


@router.get("", response_model=Collections)
def collections(store: Store) -> Response:
    """It is small, so it may be asked for often. A `revision` tells that one has changed."""
    return answer(store.collections())


@router.post("", response_model=CollectionChange)
def create_collection(asked: Naming, store: Store) -> Response:
    return answer(store.collection(asked.name).create())


@router.get("/{collection}", response_model=CollectionContents)
def read_collection(named: Named, check_files: bool = True) -> Response:
    """Without `check_files` it is quicker, and does not tell which videos cannot be read."""
    return answer(named.read(check_files=check_files))


@router.patch("/{collection}", response_model=CollectionChange)
def rename_collection(asked: Naming, named: Named) -> Response:
    return answer(named.rename(asked.name))


@router.delete("/{collection}", response_model=CollectionChange)
def delete_collection(named: Named) -> Response:
    """`/undo` brings it back."""
    return answer(named.delete())


@router.post("/{collection}/add", response_model=CollectionChange)
def add_items(asked: Adding, named: Named) -> Response:
    """At its end. A name that no collection has makes one."""
    return answer(named.add([each.as_hit() for each in asked.hits], check=asked.check))


@router.post("/{collection}/remove", response_model=CollectionChange)
def remove_items(asked: Removing, named: Named) -> Response:
    return answer(named.remove(asked.items))


@router.post("/{collection}/move", response_model=CollectionChange)
def move_item(asked: Moving, named: Named) -> Response:
    return answer(named.move(asked.item, asked.to, before=asked.before, after=asked.after))


@router.post("/{collection}/sort", response_model=CollectionChange)
def sort_items(asked: Sorting, named: Named) -> Response:
    return answer(named.sort(asked.order))


@router.post("/{collection}/trim", response_model=CollectionChange)
def trim_item(asked: Trimming, named: Named) -> Response:
    """Set the in point, the out point or both, in seconds of the video."""
    return answer(named.trim(asked.item, asked.start, asked.end))


@router.post("/{collection}/note", response_model=CollectionChange)
def note_item(asked: Noting, named: Named) -> Response:
    return answer(named.note(asked.item, asked.text, was=asked.was))


@router.post("/{collection}/undo", response_model=CollectionChange)
def undo_change(named: Named) -> Response:
    """Take back the last change of whoever `by` names."""
    return answer(named.undo())
