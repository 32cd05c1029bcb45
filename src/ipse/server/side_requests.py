"""Recognise a client's own requests, such as for a title, which are no turn of the agent's."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ipse.text import hosts
from ipse.wire.content import SYSTEM_ROLES, text_of
from ipse.wire.values import Json

_READ = 1500

_THE_TALK = (
    r"\b(?:(?:the|this|following|above|below|previous|given|an?)(?: \w+)? "
    r"(?:conversation|chat|transcript|dialogue|exchange|messages)|this (?:coding )?session)\b"
)
_LABELLING = re.compile(
    r"\b(?:generate|create|write|make|give|suggest|provide|produce|return|come up with)\b"
    r"[^.?!]{0,80}\b(?:title|tags|follow-?up (?:questions|prompts)|search quer(?:y|ies))\b"
    rf"[^?!]{{0,160}}{_THE_TALK}|\btitle for {_THE_TALK}",
    re.IGNORECASE,
)
_DIGESTING = re.compile(
    rf"\b(?:summari[sz]e|summary of|classify)\b[^.?!]{{0,30}}{_THE_TALK}", re.IGNORECASE
)
_FOR_A_PROGRAM = re.compile(r"\bjson\b|\bonly\b|\bnothing else\b|\b\d+ words\b", re.IGNORECASE)
# "When asked, summarize the conversation" describes an assistant, and sets no chore.
_SOMETIMES = re.compile(
    r"[^.?!\n]{0,200}\b(?:when(?:ever)?|if|before|after|at the end|may|can)\b[^.?!\n]*",
    re.IGNORECASE,
)
_CLASSIFIER = re.compile(r"\b(?:you are an? (?:\w+ ){0,2}classifier|^classify\b)", re.IGNORECASE)
_CLIENTS_OWN = re.compile(
    # Open WebUI's retrieval prompt, which is a real turn, opens with the same line as its tasks.
    r"\A\s*### Task:\s*\n(?:Generate (?:a concise|1-3|a detailed prompt)|Suggest 3-5"
    r"|Analyze the chat history|You are an autocompletion|(?s:.*)<chat_history>)"
    r"|Your task is to create a detailed summary of the conversation so far"
    r"|Summarize the most important facts and events in the story so far"
    r"|\A\[Write your next reply from the point of view of"
)


def is_side_request(headers: Mapping[str, str], body: Json, messages: Sequence[Any]) -> bool:
    """Whether it asks for a title, tags, a summary or a classification, or is a subagent's."""
    if chosen := headers.get("x-ipse-task", "").lower():
        return chosen != "chat"
    task = headers.get("x-openwebui-task", "").strip()
    if (task and task not in ("None", "{{TASK}}")) or headers.get("x-claude-code-agent-id"):
        return True
    if 1 in (body.get("max_tokens"), body.get("max_completion_tokens")):
        return True
    shaped = [
        m for m in messages if isinstance(m, dict) and isinstance(m.get("content"), str | list)
    ]
    said = [text_of(m) for m in shaped if m.get("role") == "user"]
    last = text_of(shaped[-1])[:_READ] if shaped else ""
    system = "\n".join(text_of(m) for m in shaped if m.get("role") in SYSTEM_ROLES)
    origins = (hosts.origin(text, system) for text in reversed(said))
    if _CLIENTS_OWN.search(last) or next((o for o in origins if o != "context"), "") == "chore":
        return True
    if body.get("tools") or not said:
        return False
    if len(said) > 1 or body.get("previous_response_id"):
        # A person may ask for a summary in the middle of a chat, but not for a title as JSON.
        return bool(_LABELLING.search(last) and _FOR_A_PROGRAM.search(last))
    brief = _SOMETIMES.sub("", system) if len(system) <= _READ else ""
    texts = (brief, said[0][:_READ], said[0][-_READ:])
    is_chore = any(_LABELLING.search(text) or _DIGESTING.search(text) for text in texts)
    return is_chore or bool(_CLASSIFIER.search(brief))
