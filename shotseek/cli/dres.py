"""`shotseek dres`: its grammar, and what each of its actions prints."""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import shotseek
from shotseek.cli.flags import add_flag
from shotseek.cli.printing import Show
from shotseek.pipeline.indexing.request import IndexRequest

# A password in a flag would show in the list of processes.
SETTINGS = "Set SHOTSEEK_DRES_URL, SHOTSEEK_DRES_USER and SHOTSEEK_DRES_PASSWORD first."


@dataclass(frozen=True)
class Listing:
    evaluations: list[shotseek.DresEvaluation]


def add_actions(parser: ArgumentParser) -> None:
    parser.epilog = SETTINGS
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    listing, submit, answer = (
        actions.add_parser(name, help=text, description=text, epilog=SETTINGS, allow_abbrev=False)
        for name, text in (
            ("list", "Log in, and list your evaluations."),
            ("submit", "Submit a shot, or one frame."),
            ("answer", "Submit a text, for a task that asks a question."),
        )
    )
    submit.add_argument("shot", metavar="SHOT", help="its id, or a reference")
    add_flag(submit, IndexRequest, "store")
    submit.add_argument("--at", type=float, metavar="S", help="only this second's frame")
    answer.add_argument("text", metavar="TEXT")
    for each in (submit, answer):
        each.add_argument("--evaluation", metavar="NAME", help="or its id, if several are active")
    for each in (listing, submit, answer):
        each.add_argument("--json", action="store_true", help="print the result as JSON")


def _listing_lines(listing: Listing) -> Iterator[str]:
    for each in listing.evaluations:
        state = f"task {each.task}" if each.task else "active" if each.active else "not active"
        yield f"{each.name}  ({each.id})  {state}"
    if not listing.evaluations:
        yield "The login works, but DRES lists no evaluation for you."


def _verdict_lines(sent: shotseek.DresVerdict) -> Iterator[str]:
    times = f"at {sent.start}" if sent.start == sent.end else f"from {sent.start} to {sent.end}"
    what = sent.text or f"{sent.item} {times} ms"
    yield f"{sent.verdict.capitalize()}: {what}, in {sent.evaluation}."


def run(show: Show, action: str, **options: Any) -> None:
    dres = shotseek.Dres()
    if action == "list":
        show(Listing(dres.evaluations()), _listing_lines)
    elif action == "submit":
        show(dres.submit(shotseek.open(options.pop("store")), **options), _verdict_lines)
    else:
        show(dres.answer(**options), _verdict_lines)
