"""Reading back the conversations that an agent has stored."""

import sys

from ipse import inputs
from ipse.agent.agent import Agent
from ipse.errors import InputError
from ipse.speaker import Speaker
from ipse.store import conversations, turns
from ipse.store.conversations import Thread
from ipse.store.turns import Turn


def threads(agent: Agent, speaker: Speaker) -> list[Thread]:
    """A person's conversations in every scope, the latest last."""
    return conversations.of_user(agent.db, agent.id, speaker.key)


def last_turns(agent: Agent, speaker: Speaker) -> list[tuple[Thread, Turn]]:
    return [(t, last) for t in threads(agent, speaker) if (last := turns.head(agent.db, t))]


def latest(agent: Agent, speaker: Speaker) -> str | None:
    """The id of a person's latest conversation in their scope."""
    return next((t.id for t in reversed(threads(agent, speaker)) if t.scope == speaker.scope), None)


def whole(agent: Agent, speaker: Speaker, conversation: str) -> list[Turn]:
    """Every turn on the branch that is being followed, oldest first."""
    thread = Thread(agent.id, speaker, inputs.identifier(conversation, "CONVERSATION"))
    path = turns.path(agent.db, turns.head(agent.db, thread), sys.maxsize)
    if not path:
        raise InputError(f"This user has no conversation {conversation}; see `ipse history`.")
    return path


def has_session(agent: Agent, session: str) -> bool:
    """Whether a request that named this client session has been relayed."""
    return conversations.with_alias(agent.db, agent.id, f"session:{session}") is not None


def of_response(agent: Agent, response_id: str) -> Thread | None:
    """The conversation in which an upstream gave the response with this id."""
    return conversations.with_alias(agent.db, agent.id, f"response:{response_id}")
