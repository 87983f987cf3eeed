"""`shotseek saved`: its grammar, and what each of its actions prints."""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import shotseek
from shotseek.cli.flags import add_flag, add_positional
from shotseek.cli.printing import Show, counted
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.search.request import SearchRequest


@dataclass(frozen=True)
class Listing:
    concepts: list[shotseek.SavedConcept]


def add_actions(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, summary in (
        ("list", "List the saved concepts."),
        ("add", "Save a search under a name, in place of any with that name."),
        ("delete", "Delete a saved concept."),
    ):
        each = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name != "list":
            each.add_argument("name", metavar="NAME", help="the words for it in later queries")
        if name == "add":
            add_positional(each, SearchRequest, "query", nargs="*")
            add_flag(each, SearchRequest, "like")
            add_flag(each, SearchRequest, "unlike")
        add_flag(each, IndexRequest, "store")
        each.add_argument("--json", action="store_true", help="print the result as JSON")


def _line(concept: shotseek.SavedConcept) -> str:
    parts = (
        concept.query and repr(concept.query),
        concept.like and f"like {counted(len(concept.like), 'shot')}",
        concept.unlike and f"unlike {counted(len(concept.unlike), 'shot')}",
    )
    return f"{concept.name}: {', '.join(str(part) for part in parts if part)}"


def _listing_lines(listing: Listing) -> Iterator[str]:
    yield from map(_line, listing.concepts)
    if not listing.concepts:
        yield "The store has no saved concept yet."


def run(show: Show, action: str, store: str, **options: Any) -> None:
    saved = shotseek.open(store).saved_concepts()
    if action == "list":
        show(Listing(list(saved)), _listing_lines)
    elif action == "add":
        query = " ".join(options.pop("query"))
        show(saved.save(query=query, **options), lambda each: [f"Saved {_line(each)}"])
    else:
        show(saved.delete(**options), lambda each: [f"Deleted {_line(each)}"])
