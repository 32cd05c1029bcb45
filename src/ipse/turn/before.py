"""Before the reply: pinned persona, recent turns, then notes beside the newest message."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ipse.context import history, markup, notes, pinned, tokens, tool_steps, window
from ipse.context.budget import Budget
from ipse.context.history import History, Message
from ipse.context.notes import Note
from ipse.drift import corrector
from ipse.errors import ContextOverflowError
from ipse.memory import recall_notes, records
from ipse.persona import Document
from ipse.store import injections, summaries
from ipse.store.injections import Awaiting, Injection
from ipse.store.notices import log
from ipse.store.summaries import Summary
from ipse.turn import compaction, persona_notes
from ipse.turn.alignment import Placed
from ipse.turn.seat import Seat


@dataclass(frozen=True)
class Request:
    """`injection` is None when the history holds no human message, and `summary` unless it is new.

    `cuts` is for the owner.
    """

    messages: list[Message]
    persona: str
    injection: Injection | None
    summary: Summary | None
    cuts: list[str]


@dataclass(frozen=True)
class _Frame:
    """All of a request but its newest notes. `places` are those of the exchanges in `history`."""

    history: History
    places: list[int]
    persona: str
    view: window.View
    summary: Summary | None
    is_new: bool
    base: int

    @property
    def block(self) -> str:
        block = markup.summary_block(self.summary.text or "") if self.summary else ""
        return block if tokens.estimate(block) <= self.view.room else ""

    @property
    def cuts(self) -> list[str]:
        earlier = [f"{self.view.start} earlier turns, summarised"] * bool(self.view.start)
        return earlier + ["parts of tool results"] * self.view.shrunk

    def request(self, injection: Injection | None, cuts: list[str]) -> Request:
        messages = window.request(self.history, self.persona, self.view, self.block)
        return Request(
            messages, self.persona, injection, self.summary if self.is_new else None, cuts
        )


def compose(
    seat: Seat, placed: Placed, size: int, extra: Sequence[Note] = (), *, with_notes: bool = True
) -> Request:
    """Build the request for a window of `size` tokens. No part of the conversation is stored."""
    document, budget = seat.agent.identity.current(), seat.agent.budget(size)
    whole = placed.history.exchanges
    in_loop = bool(whole) and whole[-1].in_tool_loop
    last = next(filter(None, reversed(placed.earlier if in_loop else placed.earlier[:-1])), None)
    sent = _as_sent(seat, document, placed, last)
    for exchange, earlier in zip(whole, placed.earlier, strict=True):
        # An edit breaks the prompt cache anyway, and old notes may quote what it removed.
        is_current = earlier and earlier.persona_version == sent.persona.version
        exchange.notes = earlier.text if earlier and is_current else ""
    head = placed.answered(seat)
    gone = corrector.hidden(seat, head, whole)
    carried = last.detail if last else {}
    frame = _frame(seat, sent, placed, gone, budget, carried)
    if not whole or not with_notes:
        return frame.request(None, frame.cuts)

    newest, own = whole[-1], placed.earlier[-1]
    in_view = frame.history.exchanges[frame.view.start :]
    if in_loop and own and own.persona_version == sent.persona.version:
        sources, cuts = own.detail["sources"], frame.cuts
    else:
        earlier_notes = [placed.earlier[place] for place in frame.places[frame.view.start : -1]]
        wanted = [
            *extra,
            *persona_notes.of_edit(
                seat, document, carried.get("told_version") or sent.persona.version
            ),
            *corrector.notes(seat, document.persona, head, newest.said),
            *persona_notes.of_persona(seat, document, frame.history),
            *recall_notes.notes(seat.agent, seat.thread, document.persona, in_view),
            *recall_notes.withdrawn(seat.agent, earlier_notes),
            *corrector.retold(seat, whole, gone),
        ]
        wanted[:0] = persona_notes.of_language(in_view) if any(note.text for note in wanted) else []
        room = min(budget.notes, frame.view.room - tokens.estimate(frame.block))
        kept, left_out = notes.fit(list(dict.fromkeys(wanted)), room)
        newest.notes = notes.render(kept)
        sources, cuts = [n.source for n in kept], frame.cuts + [n.source for n in left_out]
    detail = {
        "sources": sources,
        "cuts": cuts,
        "fill": round(frame.view.fill, 2),
        "summary": frame.summary.chain if frame.summary else None,
        "summary_limit": budget.summary,
        "compacted_at": placed.chains[-1]
        if frame.view.start > frame.base
        else carried.get("compacted_at"),
        "told_version": None if sent is document else document.persona.version,
    }
    awaiting: Awaiting = "continuation" if in_loop else "reply"
    injection = Injection(
        chain=placed.chains[-1],
        previous_chain=placed.chains[-2] if len(placed.chains) > 1 else None,
        said_digest=injections.digest(newest.said),
        text=newest.notes,
        persona_version=sent.persona.version,
        earlier_in_view=len(whole) - 1 - frame.places[frame.view.start],
        detail=detail,
        awaiting=awaiting,
    )
    return frame.request(injection, cuts)


def keep_summary(seat: Seat, request: Request) -> None:
    if request.summary:
        block = markup.summary_block(request.summary.text or "")
        summaries.put(seat.db, seat.thread, request.summary, block)


def keep(seat: Seat, injection: Injection) -> int:
    """Store an injection ahead of its reply; a retry finds the one that is there."""
    with seat.transaction(synced=False):
        if records.any_gone(seat.agent.db, seat.agent.id, injection.detail["sources"]):
            # Forgotten while the reply was being written.
            injection = replace(injection, text="")
        stored = injections.at_chain(seat.db, seat.thread, injection.chain)
        if stored and stored == injection:
            injections.set_awaiting(seat.db, stored.id, injection.awaiting)
            return stored.id
        if stored:
            injections.set_awaiting(seat.db, stored.id, None)
        injection_id = injections.add(seat.db, seat.thread, injection)
    if cuts := injection.detail["cuts"]:
        log.info("Left out of the request for lack of room: %s.", "; ".join(dict.fromkeys(cuts)))
        seat.agent.notices.tell_once(
            "budget",
            "A conversation has outgrown the window, so old turns are summarised or notes left"
            " out. Recall can bring them back, and `ipse history SOUL ID --json` lists each cut.",
        )
    return injection_id


def _as_sent(seat: Seat, document: Document, placed: Placed, last: Injection | None) -> Document:
    """Signed reasoning is void if the system text changes, so there an edit goes in a note."""
    edited = last and last.persona_version != document.persona.version
    if last and edited and any(exchange.has_thinking for exchange in placed.history.exchanges):
        return seat.agent.identity.version(last.persona_version)
    return document


def _frame(
    seat: Seat,
    document: Document,
    placed: Placed,
    gone: set[int],
    budget: Budget,
    carried: dict[str, Any],
) -> _Frame:
    """`carried` is the detail of the last injection, which names the summary in force."""
    whole, chains = placed.history.exchanges, placed.chains
    places = [place for place in range(len(whole)) if place not in gone]
    given = replace(placed.history, exchanges=[whole[place] for place in places])
    limit = budget.summary - tokens.estimate(markup.summary_block(" "))
    summary, rebuilt = compaction.in_force(seat, carried.get("summary"), limit, given.summary)
    cut = chains.index(summary.chain) if summary and summary.chain in chains else 0
    base = sum(place < cut for place in places)
    _unsign(placed, carried.get("compacted_at"))
    persona, view = _fit(seat, document, given, budget, base)
    if view.start == base:
        return _Frame(given, places, persona, view, summary, rebuilt, base)
    _unsign(placed, chains[-1])
    persona, view = _fit(seat, document, given, budget, view.start)
    leaving = [(chains[place], whole[place]) for place in range(cut, places[view.start])]
    summary = compaction.extend(seat, summary, leaving, chains[places[view.start]], limit)
    return _Frame(given, places, persona, view, summary, True, base)


def _unsign(placed: Placed, compacted_at: str | None) -> None:
    """Drop the reasoning that was signed against turns which a summary has replaced."""
    if compacted_at in placed.chains:
        for exchange in placed.history.exchanges[: placed.chains.index(compacted_at)]:
            exchange.messages = tool_steps.without_thinking(exchange.messages)


def _fit(
    seat: Seat, document: Document, given: History, budget: Budget, start: int
) -> tuple[str, window.View]:
    """The system text and the turns in view. A huge message costs the persona its extras first."""
    already = "\n".join(map(history.text_of, given.system))

    def within(limit: int) -> tuple[str, window.View]:
        persona = pinned.address(seat.agent.pinned(document, limit, already).text, seat.thread.user)
        return persona, window.choose(given, persona, budget, start)

    try:
        return within(budget.persona)
    except ContextOverflowError:
        return within(0)
