"""The persona and the notes as plain text, for doors that cannot edit the request itself."""

import sys

from ipse.agent.agent import Agent
from ipse.context import markup, pinned
from ipse.speaker import Speaker
from ipse.turn.conversation import Conversation


def persona(agent: Agent, speaker: Speaker, tokens: int = sys.maxsize) -> str:
    """The owner's text, cut towards `tokens`. Its identity and hard rules are never cut."""
    sections = agent.identity.current().sections
    return pinned.address(pinned.pin(sections, tokens).text, speaker.key)


def notes(chat: Conversation, said: str) -> str:
    """The recall and corrections that are due beside this message, or ""."""
    message = {"role": "user", "content": [{"type": "text", "text": said}]}
    last: str = chat.prepare([message])[-1]["content"][-1]["text"]
    return last if last.startswith(markup.NOTES_OPEN) else ""
