"""What each format's module offers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from ipse.errors import ModelError
from ipse.wire.content import Message
from ipse.wire.reply import Reply
from ipse.wire.values import Json


@dataclass(frozen=True, slots=True)
class Text:
    """A place in an event that holds reply text. Pieces of one text share a `key`.

    A text that comes whole has the key None.
    """

    holder: Json
    field: str
    key: Any = None


class Format(Protocol):
    CAP: str
    """The field of a request that limits the reply's tokens."""

    NAMES_EVENTS: bool

    def messages(self, body: Json) -> list[Message]:
        """The request's history in the form of Chat Completions, system text first."""

    def with_messages(self, body: Json, messages: list[Message], persona: str) -> Json:
        """The request again, around what ipse made of `messages(body)`."""

    def read(self, reply: Reply, event: Any) -> None:
        """Take in one event of a stream, or a whole reply."""

    def texts(self, event: Any) -> list[Text]:
        """Where an event, or a whole reply, holds text that the user would see."""

    def ended_texts(self, event: Any) -> list[Any]:
        """The keys of the texts that get no more pieces after this event."""

    def denied(self, whole: Json, reasons: Mapping[Any, str], reply: Reply) -> Json:
        """A whole reply with these calls turned into text."""

    def denied_events(
        self, events: list[Json], reasons: Mapping[Any, str], reply: Reply
    ) -> list[Json]:
        """The same for a stream's events, from its first call to its end."""

    def error(self, status: int, code: str, message: str) -> Json: ...

    def error_event(self, message: str) -> Json: ...


class MalformedReplyError(ModelError):
    def __init__(self) -> None:
        super().__init__("The upstream's reply is not in its API's form.")


@contextmanager
def well_formed() -> Iterator[None]:
    """For reading a reply. One with a list for an index, say, has calls that cannot be checked."""
    try:
        yield
    except (TypeError, AttributeError, KeyError) as error:
        raise MalformedReplyError from error


def read_all(wire: Format, events: Iterable[Any]) -> Reply:
    reply = Reply()
    with well_formed():
        for event in events:
            wire.read(reply, event)
    return reply
