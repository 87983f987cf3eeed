"""`shotseek collection`: its grammar, and what each of its actions prints."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from typing import Any, get_args

import shotseek
from shotseek.cli.flags import add_flag
from shotseek.cli.printing import Show, counted
from shotseek.pipeline.collecting.results import Order
from shotseek.pipeline.common.results import clock
from shotseek.pipeline.indexing.request import IndexRequest

ITEM = "its position from 1, as `show` lists it, or its id"


def _item(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def add_actions(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, summary: str, *, of_item: bool = False) -> Callable[..., object]:
        each = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name != "list":
            each.add_argument("name", metavar="NAME", help="the collection's name")
        if of_item:
            each.add_argument("item", metavar="ITEM", type=_item, help=ITEM)
        add_flag(each, IndexRequest, "store")
        each.add_argument("--json", action="store_true", help="print the result as JSON")
        return each.add_argument

    action("list", "List the store's collections.")
    action("show", "List a collection's items.")
    action("create", "Make an empty collection.")
    add = action("add", "Add shots to a collection, and make it if need be.")
    add("--shot", dest="shots", metavar="ID", nargs="+", action="extend", default=[], help="these")
    add("--picks", metavar="FILE", help="and those of a file, as for export; - is standard input")
    add("--note", default="", metavar="TEXT", help="a note on each")
    add("--query", default="", metavar="TEXT", help="the query that found them")
    action("remove", "Take items out.")("items", metavar="ITEM", type=_item, nargs="+", help=ITEM)
    move = action("move", "Move an item.", of_item=True)
    move("--to", type=int, required=True, metavar="N", help="the position that it is to have")
    sort = action("sort", "Put the items in order.")
    sort("--by", dest="order", choices=get_args(Order), default="video", help="default: video")
    trim = action("trim", "Set an item's in and out points.", of_item=True)
    trim("--start", type=float, metavar="S", help="the in point, in seconds of the video")
    trim("--end", type=float, metavar="S", help="the out point, where its last frame ends")
    action("note", "Write an item's note.", of_item=True)("text", metavar="TEXT")
    action("rename", "Give a collection another name.")("new_name", metavar="NEW")
    action("delete", "Delete a collection; `undo` brings it back.")
    action("undo", "Take back your last change to a collection.")


def _listing_lines(listing: shotseek.Collections) -> Iterator[str]:
    width = max((len(each.name) for each in listing), default=0)
    for each in listing:
        yield f"{each.name.ljust(width)}  {counted(each.items, 'shot')}, {clock(each.seconds)}"
    if not listing:
        yield "The store has no collection yet."
    yield from listing.damaged


def _contents_lines(contents: shotseek.CollectionContents) -> Iterator[str]:
    yield f"{contents.name}: {counted(len(contents), 'shot')}"
    width = max((len(item.hit.shot) for item in contents), default=0)
    for number, item in enumerate(contents, start=1):
        query = item.query and f"({item.query})"
        yield f"{number:3}  {item.hit.shot.ljust(width)}  {item.hit.span}  {query}".rstrip()
        for line in [*item.note.splitlines(), *filter(None, [item.reason])]:
            yield f"     {line}"


def run(show: Show, action: str, store: str, name: str = "", **options: Any) -> None:
    opened = shotseek.open(store)
    if action == "list":
        return show(opened.collections(), _listing_lines)
    collection = opened.collection(name)
    if action == "show":
        return show(collection.read(), _contents_lines)
    if action == "add":
        if (picks := options.pop("picks")) is not None:
            options["shots"] = [*options["shots"], *opened.picks(picks)]
        if not options["shots"]:
            raise shotseek.InputError("Say what to add: --shot or --picks.")
    elif action == "rename":
        options = {"name": options["new_name"]}
    # Each other action is the method of its name.
    show(getattr(collection, action)(**options), lambda change: [change.summary])
