"""A proposal as its owner is shown it: the diff, and the turns that support it."""

from dataclasses import dataclass, replace
from datetime import datetime

from ipse.agent.agent import Agent
from ipse.errors import PersonaError
from ipse.reflection import decisions
from ipse.store import reflection, turns
from ipse.store.reflection import Proposal


@dataclass(frozen=True)
class Support:
    """A turn that asked for the change. `user` is null for the owner."""

    user: str | None
    conversation: str
    at: datetime
    reply_before: str
    said: str
    reply: str


def with_diff(agent: Agent, proposal: Proposal) -> tuple[Proposal, str]:
    """If there can be no diff, the proposal's remark says why."""
    try:
        return proposal, decisions.difference(agent, proposal)
    except PersonaError as error:
        return replace(proposal, remark=f"It cannot be applied now. {error}"), ""


def support(agent: Agent, proposal: Proposal) -> list[Support]:
    by_turn = {each.signal.turn_id: each for each in reflection.support(agent.db, proposal)}
    found = []
    for turn_id, heard in by_turn.items():
        if turn := turns.get(agent.db, turn_id):
            before = turns.get(agent.db, turn.parent_id)
            texts = before.reply_text if before else "", turn.user_text, turn.reply_text
            found.append(Support(heard.user or None, heard.conversation, turn.at, *texts))
    return found
