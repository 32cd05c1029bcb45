"""Which signals say the same thing, and whether enough people have said it often enough."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from ipse.reflection.topics import Topic, TopicMatcher, topic_of
from ipse.speaker import OWNER, Speaker
from ipse.store.reflection import Signal, SourcedSignal

_TIMES, _DAYS, USERS, _SHARE_OF_USERS = 3, 2, 3, 0.05


class Withheld(Exception):
    """Why something that recurs is not proposed. It quotes nobody."""


@dataclass(eq=False)
class Theme:
    topic: Topic
    heard: list[SourcedSignal] = field(default_factory=list)


def topic_of_signal(signal: Signal) -> Topic:
    if signal.kind != "mistake":
        return topic_of(signal.text)
    return Topic(frozenset([f"!{hashlib.sha256(signal.text.encode()).hexdigest()[:12]}"]))


def themes(heard: Iterable[SourcedSignal], alike: TopicMatcher) -> list[Theme]:
    """A user who has since asked for the opposite no longer counts."""
    found: list[Theme] = []
    by_topic: dict[Topic, Theme] = {}
    for each in heard:
        topic = topic_of_signal(each.signal)
        if topic not in by_topic:
            by_topic[topic] = _theme_for(topic, found, by_topic, alike)
        by_topic[topic].heard.append(each)
        for other in found:
            if topic.opposes(other.topic):
                other.heard = [earlier for earlier in other.heard if earlier.user != each.user]
    return [theme for theme in found if theme.heard]


def _theme_for(
    topic: Topic, found: list[Theme], by_topic: dict[Topic, Theme], alike: TopicMatcher
) -> Theme:
    """The theme for a signal. One that is like two themes merges them."""
    joined = {theme for known, theme in by_topic.items() if alike(known, topic)}
    if not joined:
        found.append(Theme(topic))
        return found[-1]
    first, *others = (theme for theme in found if theme in joined)
    for other in others:
        first.heard = sorted([*first.heard, *other.heard], key=lambda each: each.at)
        found.remove(other)
    by_topic.update({known: first for known, theme in by_topic.items() if theme in others})
    return first


def _is_named(user: str) -> bool:
    return Speaker.stored(user).role == "user"


def quorum(active_users: Iterable[str]) -> int:
    return max(USERS, math.ceil(_SHARE_OF_USERS * sum(map(_is_named, active_users))))


def backing(heard: Sequence[SourcedSignal], users_needed: int) -> list[SourcedSignal]:
    """The owner's signals if they suffice, else those of named users if they do, else none.

    A user counts once however often they ask, and a stranger never: anyone can be many strangers.
    """
    own = [each for each in heard if each.user == OWNER.key]
    if len({each.signal.turn_id for each in own}) >= _TIMES and days(own) >= _DAYS:
        return own
    named = [each for each in heard if _is_named(each.user)]
    if len({each.user for each in named}) >= users_needed and days(named) >= _DAYS:
        return named
    return []


def days(heard: Iterable[SourcedSignal]) -> int:
    return len({date.fromtimestamp(each.at) for each in heard})
