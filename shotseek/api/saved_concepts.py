"""The concepts that a store's users have saved. What it needs is imported on use."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.results import Hit, SavedConcept
from shotseek.pipeline.search.request import SearchRequest

if TYPE_CHECKING:
    from shotseek.pipeline.search.shot_lookup import ShotLookup


class SavedConcepts:
    """Searches that are saved under names, which later queries can hold. Iterate to list them.

    `OpenStore.saved_concepts` gives this. All users of the store share them.

    Args:
        store: The store's folder.
        shots: Gives the open store's shots.
    """

    def __init__(self, store: Path, shots: Callable[[], "ShotLookup"]) -> None:
        self._store, self._shots = store, shots

    @as_shotseek_errors()
    def __iter__(self) -> Iterator[SavedConcept]:
        from shotseek.pipeline.search.saved_concepts import read_saved

        return iter(read_saved(self._store))

    @as_shotseek_errors()
    def save(
        self,
        name: str,
        query: str = "",
        *,
        like: Hit | str | Iterable[Hit | str] = (),
        unlike: Hit | str | Iterable[Hit | str] = (),
    ) -> SavedConcept:
        """Save a search, in place of any with that name, as in `save("our logo", like=hits)`.

        Args:
            name: The words that will stand for it in a query, in any letter case.
            query: The search's query, if it has one.
            like: Shots that show the concept: hits, ids or references.
            unlike: Shots that do not.
        """
        from shotseek.pipeline.search.saved_concepts import described, save

        request = SearchRequest.of(query=query, like=like, unlike=unlike)
        save(self._store, concept := described(name, request, self._shots()))
        return concept

    @as_shotseek_errors()
    def delete(self, name: str) -> SavedConcept:
        """Delete a concept, and give what it was.

        Args:
            name: Its name, in any letter case.
        """
        from shotseek.pipeline.search.saved_concepts import delete

        return delete(self._store, name)
