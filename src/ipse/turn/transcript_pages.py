"""The people, conversations and turns that an agent has stored, a page at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from ipse.agent.agent import Agent
from ipse.drift import monitor
from ipse.speaker import Speaker
from ipse.store import conversations, pages, turns
from ipse.store.conversations import Thread
from ipse.store.turns import Turn
from ipse.text.dates import local_time

_PREVIEW = 120


@dataclass(frozen=True)
class KnownPerson:
    """`user` is null for the owner."""

    user: str | None
    owner: bool
    conversations: int
    last_seen: datetime | None
    bond: float
    mood: str
    exchanges: int


@dataclass(frozen=True)
class KnownConversation:
    """It is a `user`'s, the `owner`'s or `anonymous`. The other fields are of its last turn."""

    id: str
    user: str | None
    owner: bool
    anonymous: bool
    scope: str | None
    at: datetime
    last_said: str
    model: str | None
    sync_score: float | None


def users(agent: Agent, contains: str, after: str | None, limit: int) -> list[Speaker]:
    """Named users in the order of their ids."""
    found = pages.of_users(agent.db, agent.id, contains, after, limit)
    return [Speaker.stored(key) for key in found]


def known_people(agent: Agent, speakers: Sequence[Speaker]) -> Iterator[KnownPerson]:
    activity = pages.activity(agent.db, agent.id, [speaker.key for speaker in speakers])
    persona = agent.identity.current().persona
    for speaker in speakers:
        count, at = activity.get(speaker.key, (0, None))
        state = agent.feelings.current(speaker, persona)
        yield KnownPerson(
            user=speaker.user_id,
            owner=speaker.role == "owner",
            conversations=count,
            last_seen=local_time(at) if at else None,
            bond=state.bond,
            mood=state.mood,
            exchanges=state.exchanges,
        )


def threads(
    agent: Agent, speaker: Speaker | None, before: tuple[float, str] | None, limit: int
) -> list[tuple[Thread, float]]:
    """One person's conversations or everyone's, the latest first, each with its time."""
    key = speaker.key if speaker else None
    return pages.of_conversations(agent.db, agent.id, key, before, limit)


def known_conversations(agent: Agent, found: Sequence[Thread]) -> list[KnownConversation]:
    return [
        KnownConversation(
            id=thread.id,
            user=thread.speaker.user_id,
            owner=thread.speaker.role == "owner",
            anonymous=thread.speaker.role == "stranger",
            scope=thread.scope or None,
            at=last.at,
            last_said=last.user_text[:_PREVIEW],
            model=last.model,
            sync_score=monitor.reading_of(last).sync_score,
        )
        for thread in found
        if (last := turns.head(agent.db, thread))
    ]


def stranger_in(agent: Agent, conversation: str) -> Speaker:
    """A stranger is named after the client's own id, without the scope that the proxy added."""
    whole = Speaker("stranger", conversation)
    if turns.head(agent.db, Thread(agent.id, whole, conversation)):
        return whole
    return Speaker("stranger", conversation.rpartition(" in ")[0])


def turns_back(
    agent: Agent, speaker: Speaker, conversation: str, start: int | None, limit: int
) -> list[Turn]:
    """From the turn `start` or the last, newest first. Empty if that is another conversation's."""
    thread = Thread(agent.id, speaker, conversation)
    last = turns.get(agent.db, start) if start else turns.head(agent.db, thread)
    within = last and conversations.of_turn(agent.db, last.id)
    if not within or within.key != thread.key:
        return []
    return turns.path(agent.db, last, limit)[::-1]
