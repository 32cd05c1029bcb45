"""Find the conversation that a request belongs to, and its place in it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from ipse import inputs
from ipse.agent import transcript
from ipse.agent.agent import Agent
from ipse.context import history
from ipse.context.history import History
from ipse.errors import InputError
from ipse.memory.scrubber import GAP
from ipse.speaker import NO_SCOPE
from ipse.store import conversations, injections, turns
from ipse.store.conversations import Thread
from ipse.store.turns import Turn
from ipse.text.reasoning import without_reasoning
from ipse.text.secrets import redact
from ipse.turn import composer, recognition, recorder
from ipse.turn.active_chat import ActiveChat
from ipse.turn.alignment import PlacedHistory, align, place_stored
from ipse.turn.callers import Caller
from ipse.turn.recognition import FoundThread

# A whole history from the caller, or only the next message of the stored one.
Messages = Sequence[Any] | str


def resumed(agent: Agent, thread: Thread) -> ActiveChat:
    """A conversation that a program names. With no scope given, it keeps the one that it has."""
    scope = conversations.stored_scope(agent.transcripts.of(thread.speaker), thread)
    if scope is None:
        return ActiveChat(agent, thread)
    if thread.scope not in (scope, NO_SCOPE):
        raise InputError(f"Conversation {thread.id} has another scope; use a new id.")
    return ActiveChat(agent, replace(thread, speaker=replace(thread.speaker, scope=scope)))


@contextmanager
def place(
    agent: Agent, caller: Caller, messages: Messages, overhead: int = 0, *, keep: bool
) -> Iterator[tuple[ActiveChat, PlacedHistory]]:
    """A request's conversation and its place there. `keep` stores the branches and edits shown.

    Recognising a conversation and storing its next message must be one step for each user, so
    the message is to be stored inside the block.
    """
    chat = ActiveChat(agent, Thread(agent.id, caller.speaker, caller.conversation or ""))
    is_named = caller.conversation and not caller.is_chat_client
    chat = resumed(agent, chat.thread) if is_named else chat
    if isinstance(messages, str):
        yield chat, place_stored(chat, messages)
        return
    given = replace(chat.read(messages), overhead=overhead)
    chat.refresh()
    # Strangers who name their conversations need no recognising, so need not wait for each other.
    user = recognition.named(chat.thread, chat.thread.id).user
    with nullcontext() if is_named else agent.db.lock("relay", agent.id, user):
        found = (
            FoundThread(chat.thread)
            if is_named
            else _conversation(agent, caller, chat.thread, given)
        )
        chat = ActiveChat(agent, found.thread)
        placed = _refreshed(chat, found) or _aligned(chat, caller, given)
        if keep and found.branches:
            _copy_past(chat, placed)
        elif keep and caller.is_chat_client:
            _follow_chosen_reply(chat, placed)
        yield chat, placed


def _conversation(agent: Agent, caller: Caller, like: Thread, given: History) -> FoundThread:
    if caller.follows:
        known = transcript.of_response(agent, caller.follows)
        if known and recognition.named(like, known.id) == known:
            return FoundThread(known)
    if not caller.conversation:
        return recognition.recognise(agent.db, like, given, may_repeat=caller.is_chat_client)
    thread = recognition.named(like, caller.conversation)
    if conversations.stored_scope(agent.db, thread) in (None, thread.scope):
        return FoundThread(thread)
    # A client's id in another scope is another conversation.
    return FoundThread(replace(thread, id=f"{thread.id} in {thread.scope or 'no scope'}"))


def _refreshed(chat: ActiveChat, found: FoundThread) -> PlacedHistory | None:
    """The placed history, after a stranger's memory is refreshed, which can withdraw notes."""
    if chat.thread.speaker.role != "stranger":
        return found.placed
    known = found.known or found.thread
    ActiveChat(chat.agent, known).refresh()
    if not (placed := found.placed):
        return None
    return replace(placed, earlier=injections.at_chains(chat.db, known, placed.chains))


def _aligned(chat: ActiveChat, caller: Caller, given: History) -> PlacedHistory:
    placed = align(chat.db, chat.thread, given)
    if not caller.follows or not given.exchanges:
        return placed
    head = turns.head(chat.db, chat.thread) if caller.follows == caller.conversation else None
    seed = f"{caller.follows} {head and head.id} {placed.chains[0]}"
    chains = given.chains(first=injections.digest(seed))
    return PlacedHistory(given, chains, injections.at_chains(chat.db, chat.thread, chains))


def _copy_past(chat: ActiveChat, branched: PlacedHistory) -> None:
    """Give a new branch the notes of the turns that it shares, but not their summary."""
    with chat.transaction():
        for earlier in filter(None, branched.earlier[:-1]):
            composer.keep(chat, replace(earlier, awaiting=None))


def _follow_chosen_reply(chat: ActiveChat, placed: PlacedHistory) -> None:
    """Store the last reply again if the user has chosen an earlier draft of it, or rewritten it."""
    injection = placed.earlier[-2] if len(placed.earlier) > 1 else None
    turn = turns.at_chain(chat.db, chat.thread, injection.chain) if injection else None
    if not injection or not turn or turn.tool_calls or GAP in turn.user_text + turn.reply_text:
        return
    exchange = placed.history.exchanges[-2]
    chosen = without_reasoning(history.final_reply(exchange)[: inputs.MAX_TEXT]).strip()
    stored = turn.reply_text.strip()
    if chosen not in stored and stored not in chosen and redact(exchange.said) == turn.user_text:
        again = Turn(turn.user_text, chosen, turn.at, turn.model)
        if redact(chosen) != stored:
            recorder.record(chat, again, injection, may_replace=True)
