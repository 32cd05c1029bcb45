"""The turn around a request that ipse only relays: the caller owns the history and the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ipse import inputs
from ipse.agent.agent import Agent
from ipse.context import history, pinned
from ipse.context.history import History
from ipse.memory.scrubber import GAP
from ipse.note import Note
from ipse.speaker import Speaker
from ipse.store import conversations, injections, turns
from ipse.store.conversations import Thread
from ipse.store.injections import Injection
from ipse.store.turns import Turn
from ipse.text.secrets import redact
from ipse.turn import after, before, recognition
from ipse.turn.active_chat import ActiveChat
from ipse.turn.alignment import Placed, align
from ipse.turn.before import Request
from ipse.turn.recognition import Found


@dataclass(frozen=True)
class Caller:
    """`follows` is the response or conversation that this continues, if the provider keeps it."""

    speaker: Speaker
    conversation: str | None = None
    session: str | None = None
    follows: str | None = None


@dataclass(frozen=True)
class Relayed:
    chat: ActiveChat
    request: Request
    said: str
    injection: Injection | None
    prefill: str


def unplaced(agent: Agent, caller: Caller) -> ActiveChat:
    """The caller's chat, while the conversation is not yet known."""
    return ActiveChat(agent, Thread(agent.id, caller.speaker, ""))


def prepare(
    agent: Agent,
    caller: Caller,
    messages: Sequence[Any],
    *,
    overhead: int,
    size: int,
    extra: Sequence[Note] = (),
    keep: bool = True,
) -> Relayed:
    like, given = _arrive(agent, caller, messages, overhead)
    # Recognising a conversation and storing its next message must be one step for each user.
    # Strangers who name their conversations need no recognising, so need not wait for each other.
    with agent.db.lock("relay", agent.id, recognition.named(like, caller.conversation or "").user):
        chat, placed, branches = _locate(agent, caller, like, given)
        if keep and branches:
            _copy_past(chat, placed)
        elif keep:
            _follow_chosen_reply(chat, placed)
        request = before.compose(chat, placed, size, extra)
        injection = request.injection
        if keep and injection:
            with chat.transaction(synced=False):
                before.keep_summary(chat, request)
                injection = replace(injection, id=before.keep(chat, injection))
                if caller.session:
                    conversations.set_alias(agent.db, chat.thread, f"session:{caller.session}")
    if not given.exchanges:
        return Relayed(chat, request, "", injection, "")
    return Relayed(chat, request, given.exchanges[-1].said, injection, given.exchanges[-1].prefill)


def replay(
    agent: Agent, caller: Caller, messages: Sequence[Any], overhead: int, size: int
) -> Request | None:
    """A history as it was sent before, with nothing new added or kept. None if it never was."""
    chat, placed, _ = _locate(agent, caller, *_arrive(agent, caller, messages, overhead))
    return before.compose(chat, placed, size, with_notes=False) if placed.matches else None


def persona_only(agent: Agent, caller: Caller, size: int) -> str:
    """For when all else has failed: it needs neither the store nor any file."""
    text = pinned.pin(agent.identity.last_seen.sections, agent.budget(size).persona).text
    return pinned.address(text, caller.speaker.key)


def chosen(relayed: Relayed) -> Relayed:
    """Of several tries at a reply, make this the one whose notes later requests repeat."""
    if not (injection := relayed.injection):
        return relayed
    return replace(relayed, injection=replace(injection, id=before.keep(relayed.chat, injection)))


def observe(
    relayed: Relayed, reply: str, calls: list[Any], model: str | None, response_id: str | None
) -> None:
    chat, said, injection = relayed.chat, relayed.said, relayed.injection
    if not injection:
        # Only tool results were sent, to a provider that has the rest: the last turn goes on.
        head = turns.head(chat.db, chat.thread)
        last = injections.get(chat.db, head.injection_id) if head else None
        if not head or not last:
            return
        said, injection = head.user_text, replace(last, awaiting="continuation")
    if response_id:
        conversations.set_alias(chat.db, chat.thread, f"response:{response_id}")
    reply = reply if reply.startswith(relayed.prefill) else relayed.prefill + reply
    turn = Turn(_storable(said), _storable(reply), datetime.now().astimezone(), model, calls)
    after.record(chat, turn, relayed=injection)


def _arrive(
    agent: Agent, caller: Caller, messages: Sequence[Any], overhead: int
) -> tuple[Thread, History]:
    chat = unplaced(agent, caller)
    given = replace(chat.read(messages), overhead=overhead)
    chat.refresh()
    return chat.thread, given


def _locate(
    agent: Agent, caller: Caller, like: Thread, given: History
) -> tuple[ActiveChat, Placed, bool]:
    """The conversation, the history's place in it, and whether it is a new branch of another."""
    found = _conversation(agent, caller, like, given)
    chat, placed = ActiveChat(agent, found.thread), found.placed
    if caller.speaker.role == "stranger":
        # Only now is it known whose memory this is, and refreshing it can withdraw old notes.
        known = found.known or found.thread
        ActiveChat(agent, known).refresh()
        if placed:
            placed = replace(placed, earlier=injections.at_chains(agent.db, known, placed.chains))
    return chat, placed or _place(chat, caller, given), found.branches


def _conversation(agent: Agent, caller: Caller, like: Thread, given: History) -> Found:
    if caller.follows:
        known = conversations.with_alias(agent.db, agent.id, f"response:{caller.follows}")
        if known and recognition.named(like, known.id) == known:
            return Found(known)
    if not caller.conversation:
        return recognition.recognise(agent.db, like, given)
    thread = recognition.named(like, caller.conversation)
    if conversations.stored_scope(agent.db, thread) in (None, thread.scope):
        return Found(thread)
    # A client's id in another scope is another conversation.
    return Found(replace(thread, id=f"{thread.id} in {thread.scope or 'no scope'}"))


def _place(chat: ActiveChat, caller: Caller, given: History) -> Placed:
    placed = align(chat.db, chat.thread, given)
    if not caller.follows or not given.exchanges:
        return placed
    head = turns.head(chat.db, chat.thread) if caller.follows == caller.conversation else None
    seed = f"{caller.follows} {head and head.id} {placed.chains[0]}"
    chains = given.chains(first=injections.digest(seed))
    return Placed(given, chains, injections.at_chains(chat.db, chat.thread, chains))


def _copy_past(chat: ActiveChat, branched: Placed) -> None:
    """A branch repeats the notes of the turns that it shares, but has no summary of another's."""
    with chat.transaction():
        for earlier in filter(None, branched.earlier[:-1]):
            before.keep(chat, replace(earlier, awaiting=None))


def _follow_chosen_reply(chat: ActiveChat, placed: Placed) -> None:
    """The user may have gone back to an earlier draft of the last reply, or rewritten it."""
    injection = placed.earlier[-2] if len(placed.earlier) > 1 else None
    turn = turns.at_chain(chat.db, chat.thread, injection.chain) if injection else None
    if not injection or not turn or turn.tool_calls or GAP in turn.user_text + turn.reply_text:
        return
    exchange = placed.history.exchanges[-2]
    chosen, stored = _storable(history.final_reply(exchange)).strip(), turn.reply_text.strip()
    if chosen not in stored and stored not in chosen and redact(exchange.said) == turn.user_text:
        again = Turn(turn.user_text, chosen, turn.at, turn.model)
        if redact(chosen) != stored:
            after.record(chat, again, relayed=injection)


def _storable(text: str) -> str:
    return inputs.text(text[: inputs.MAX_TEXT], "The text", may_be_empty=True)
