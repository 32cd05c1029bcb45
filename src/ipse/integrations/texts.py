"""The persona and the notes as plain text, for doors that cannot edit the request itself."""

import sys

from ipse.context import pinned
from ipse.soul import Soul
from ipse.speaker import Speaker, User
from ipse.turn.conversation import Conversation


def persona(soul: Soul, user: User, tokens: int = sys.maxsize) -> str:
    """The owner's text, cut towards `tokens`. Its identity and hard rules are never cut."""
    sections = soul._agent.identity.current().sections
    return pinned.address(pinned.pin(sections, tokens).text, Speaker.of(user).key)


def notes(chat: Conversation, said: str) -> str:
    """The recall and corrections that are due beside this message, or ""."""
    message = {"role": "user", "content": [{"type": "text", "text": said}]}
    last: str = chat.prepare([message])[-1]["content"][-1]["text"]
    return last if last.startswith("<ipse-notes>") else ""
