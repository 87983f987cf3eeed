"""Submit to DRES, the evaluation server of the Video Browser Showdown."""

import os
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

from shotseek.api.opened import OpenStore
from shotseek.pipeline.common.errors import InputError, as_shotseek_errors
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.submitting.results import DresError, DresEvaluation, DresVerdict

if TYPE_CHECKING:
    from shotseek.pipeline.submitting.session import Reply

URL = "SHOTSEEK_DRES_URL"
MOST_TEXT_LETTERS = 2000
VERDICTS: dict[str, Literal["correct", "wrong", "pending", "undecidable"]] = {
    "CORRECT": "correct",
    "WRONG": "wrong",
    "INDETERMINATE": "pending",
    "UNDECIDABLE": "undecidable",
}


def _setting(given: str | None, variable: str, what: str) -> str:
    if not (value := given or os.environ.get(variable)):
        raise InputError(f"Set {variable} to {what}.")
    return value


class Dres:
    """A login at a DRES server. It logs in when first used, and again if the session expires.

    Threads may share it. The password and the session's token stay in its memory alone.

    Args:
        url: The server's address. By default the variable SHOTSEEK_DRES_URL.
        user: The participant's name. By default the variable SHOTSEEK_DRES_USER.
        password: By default the variable SHOTSEEK_DRES_PASSWORD.
    """

    def __init__(
        self, url: str | None = None, user: str | None = None, password: str | None = None
    ) -> None:
        from shotseek.pipeline.submitting.session import Session

        self._session = Session(
            _setting(url, URL, "the address of your DRES server"),
            _setting(user, "SHOTSEEK_DRES_USER", "your name on the DRES server"),
            _setting(password, "SHOTSEEK_DRES_PASSWORD", "your password on the DRES server"),
        )
        self._known: list[DresEvaluation] = []  # so that a submission is a single request

    @property
    def user(self) -> str:
        """The participant's name."""
        return self._session.user

    def _list(self) -> list[DresEvaluation]:
        reply = self._session.ask("client/evaluation/list")
        if reply.status != 200:
            raise DresError(f"DRES did not list its evaluations: {self._session.words(reply)}")
        try:
            self._known = [
                DresEvaluation(str(each["id"]), str(each["name"]), each["status"] == "ACTIVE", None)
                for each in reply.content
            ]
        except (KeyError, TypeError):
            raise self._session.not_understood(reply.status) from None
        return self._known

    def _task(self, evaluation: DresEvaluation) -> str | None:
        if not evaluation.active:
            return None
        reply = self._session.ask(f"client/evaluation/currentTask/{quote(evaluation.id, safe='')}")
        is_task = reply.status == 200 and isinstance(reply.content, dict)
        return str(reply.content.get("name")) if is_task else None

    def evaluations(self) -> list[DresEvaluation]:
        """List the evaluations that the user takes part in, each with its current task."""
        return [DresEvaluation(e.id, e.name, e.active, self._task(e)) for e in self._list()]

    def _chosen(self, wanted: str | None) -> DresEvaluation:
        if known := next((each for each in self._known if each.id == wanted), None):
            return known
        listed = self._list()
        active = [each for each in listed if each.active]
        named = [each for each in listed if wanted in (each.id, each.name)] if wanted else active
        if len(found := [each for each in named if each.active] or named) == 1:
            return found[0]
        if not active:
            raise DresError(f"DRES has no active evaluation for {self.user}.")
        choices = ", ".join(f"{each.name} ({each.id})" for each in active)
        lacking = f"DRES has no evaluation {wanted!r}. " if wanted and not found else ""
        raise InputError(f"{lacking}Choose an evaluation: {choices}.")

    def _refusal(self, reply: "Reply", evaluation: DresEvaluation) -> DresError:
        said = self._session.words(reply)
        if reply.status == 412 and "duplicate" in said.lower():
            return DresError("Your team has already submitted this, so DRES did not count it.")
        if reply.status == 400 and "wrong state" in said.lower():
            return DresError(f"No task is running in {evaluation.name}, so DRES did not take it.")
        # Its filters name the submission by an id that means nothing to the user.
        return DresError(f"DRES refused it: {said.rpartition('rejected by filter: ')[2]}")

    def _submit(self, answer: dict[str, Any], evaluation: str | None, **sent: Any) -> DresVerdict:
        chosen = self._chosen(evaluation)
        route = f"submit/{quote(chosen.id, safe='')}"
        reply = self._session.ask(route, {"answerSets": [{"answers": [answer]}]})
        if reply.status not in (200, 202):
            raise self._refusal(reply, chosen)
        try:
            return DresVerdict(VERDICTS[reply.content["submission"]], chosen.name, **sent)
        except (KeyError, TypeError):
            raise self._session.not_understood(reply.status) from None

    @as_shotseek_errors()
    def submit(
        self,
        store: OpenStore,
        shot: Hit | str,
        at: float | None = None,
        *,
        evaluation: str | None = None,
    ) -> DresVerdict:
        """Submit a shot, or one frame of its video. `DresError` says that DRES did not take it.

        Args:
            store: The open store that the shot is in.
            shot: A shot's id, a hit, or a hit's `reference`.
            at: Submit only the frame at this second of the video.
            evaluation: Its name or id. It is needed only if several are active.
        """
        from shotseek.pipeline.submitting.answers import footage_of

        footage = footage_of(store._video_files, shot, at)
        answer = {"mediaItemName": footage.item, "start": footage.start, "end": footage.end}
        return self._submit(answer, evaluation, **footage._asdict())

    def answer(self, text: str, *, evaluation: str | None = None) -> DresVerdict:
        """Submit a text, for a task that asks a question.

        Args:
            text: The answer.
            evaluation: As for `submit`.
        """
        if not 0 < len(text := text.strip()) <= MOST_TEXT_LETTERS:
            raise InputError(f"An answer has from 1 to {MOST_TEXT_LETTERS:,} characters.")
        return self._submit({"text": text}, evaluation, text=text)
