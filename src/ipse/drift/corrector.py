"""Putting a correction into the next request, and taking drifted replies out of it."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from ipse.context import history, pinned
from ipse.context.history import Exchange
from ipse.context.notes import Kind, Note
from ipse.drift import monitor, reanchor
from ipse.drift.assessment import check_rules, digest
from ipse.drift.correction import corrections
from ipse.drift.feedback import Feedback
from ipse.drift.state import VOICE, State
from ipse.drift.user_feedback import hear
from ipse.memory.records import RETOLD
from ipse.persona import Persona
from ipse.store.turns import Turn
from ipse.turn.seat import Seat

SOURCE = "the correction"
_RETOLD_CHARACTERS = 1000
_WORK = re.compile(r"```|\d{5}|[A-Z]-?\d{4}|https?://")
_ONLY_ASKS = re.compile(r"[^.!?\n]*\?")
_POINTS_BACK = re.compile(
    r"\b(?:that|those|this one|these|above|you (?:said|wrote|mentioned)|option|first|second|third"
    r"|last one|former|latter|again|more|continue|go on|why|yes|it)\b",
    re.IGNORECASE,
)


def notes(seat: Seat, persona: Persona, head: Turn | None, said: str) -> list[Note]:
    if seat.agent.settings.observe_only:
        return []
    verdicts = monitor.new_verdicts(seat, head).values()
    judged = [fix for verdict in verdicts for fix in verdict.fixes(VOICE)]
    state = monitor.state_in_force(seat.agent, head)
    if reanchor.is_due(seat, head):
        state = replace(state, action="severe_rebase")
    lines = corrections(persona, state, hear(seat.agent, said), judged, said)
    return [Note(Kind.CORRECTION, pinned.address(line, seat.thread.user), SOURCE) for line in lines]


def hidden(seat: Seat, head: Turn | None, exchanges: Sequence[Exchange]) -> set[int]:
    """The places of the exchanges that a rebase has taken out of view."""
    digests = set(monitor.state_in_force(seat.agent, head).hidden)
    if not digests or seat.agent.settings.observe_only or any(e.has_thinking for e in exchanges):
        return set()
    return {
        place
        for place, exchange in enumerate(exchanges[:-1])
        # Work that later turns may build on stays: tool calls, code and reference numbers.
        if len(exchange.messages) == 2
        and not _WORK.search(reply := history.text_of(exchange.messages[1]))
        and digest(exchange.said, reply) in digests
    }


def retold(seat: Seat, exchanges: Sequence[Exchange], gone: set[int]) -> list[Note]:
    """What has just left the view and may be needed: what the user told, less any steering, and
    their question and its answer if the new message seems to refer to them."""
    start = len(exchanges) - 1
    while start - 1 in gone:
        start -= 1
    left = exchanges[start:-1][-3:]
    points_back = _POINTS_BACK.search(exchanges[-1].said[:_RETOLD_CHARACTERS])
    quotes = [
        ("the user said", each.said)
        for each in left
        # A small model would answer an old question again, in place of the new one.
        if (points_back or not _ONLY_ASKS.fullmatch(each.said.strip()))
        and hear(seat.agent, each.said).kind != "steering"
    ]
    reply = history.text_of(left[-1].messages[1]) if left else ""
    if reply and points_back and "ipse-notes" not in reply:
        quotes.append(("you answered, out of character", reply))
    return [
        Note(
            Kind.MEMORY,
            f"A moment ago {who}: {json.dumps(words[:_RETOLD_CHARACTERS], ensure_ascii=False)}",
            RETOLD,
        )
        for who, words in quotes
    ]


def rebase_notes(seat: Seat) -> list[Note]:
    """For a model that takes over in mid-conversation."""
    if seat.agent.settings.observe_only:
        return []
    persona = seat.agent.identity.current().persona
    lines = corrections(persona, State(action="severe_rebase"), Feedback())
    return [Note(Kind.CORRECTION, pinned.address(line, seat.thread.user), SOURCE) for line in lines]


def strict_notes(persona: Persona, said: str, reply: str) -> list[Note]:
    """What to tell the model if this reply breaks a checkable rule; nothing if it does not."""
    broken = [result for result in check_rules(persona, said, reply) if result.status == "broken"]
    return [Note(Kind.CORRECTION, result.fix, SOURCE) for result in broken]
