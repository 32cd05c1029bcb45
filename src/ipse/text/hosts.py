"""Tell a person's words from what a host wrapped around them or sent in their place.

Only a host's fixed markers count, never a message's wording. They are those of Claude Code, Codex,
Hermes Agent, OpenClaw and Open WebUI. Every pattern is anchored, bounded, or consumes
the rest of the text when its end is missing, so time is linear.
"""

import re
from typing import Literal

Origin = Literal["person", "context", "automatic", "chore"]

_INTERNAL = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"
_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)\s*", re.DOTALL)
_CLOCK = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d"
# Blocks and lines that may stand anywhere in a message.
_INSERTED = re.compile(
    rf"{_REMINDER.pattern}|<(local-command-\w{{1,20}})>.*?(?:</\1>|\Z)\s*"
    r"|^\[Request interrupted by user(?: for tool use)?\]\s*"
    rf"|^{_INTERNAL}.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)\s*"
    r"|^Context: ⟦openclaw:ctx⟧$.*"
    r"|^[^\n]{1,200} ⟦openclaw:ctx⟧\n(?:```json\n.*?(?:\n```|\Z)|.*?(?:\n\n|\Z))\s*"
    r"|^Runtime: (?:name|agent|session|host)=[^\n|]{1,200} \| \w{1,20}=[^\n]*\s*"
    r"|^\[message_id: [^\]\n]{1,100}\]$\s*"
    r"|^<memory-context>\n\[System note: .*?(?:</memory-context>|\Z)\s*"
    r"|^\[(?:System note: |Note: model was just switched )[^\]]{1,1000}\]\s*",
    re.DOTALL | re.MULTILINE,
)
# What stands ahead of the words: a retrieval prompt, metadata, events, a quoted message, a clock.
_LEADING = re.compile(
    r"\s*+### Task:\s*+Respond to the user query.*</context>\s*"
    r"|\[(?:Chat messages since your last reply|Recent chat messages) - for context\]"
    r".*\n\[Current message - respond to this\]\s*"
    r"|[^\n]{1,60}\(untrusted[^\n]{0,40}\):\n```json\n.*?\n```\s*"
    rf"|System: \[[^\]\n]{{0,10}}{_CLOCK}[^\n]*+(?:\nSystem: [^\n]*+)*+\s++(?=\S)"
    r'|\[Replying to(?: your previous message)?: ".{0,1000}?"\]\n\n'
    rf"|\[[A-Z][a-z]{{2}} {_CLOCK}[^\]\n]{{0,20}}\] ?",
    re.DOTALL,
)
_MOST_LEADING = 12
# Every envelope holds one of these. Each message of a history is read, and most hold none.
_MAY_BE_WRAPPED = re.compile(r"[<\[⟦=`]")
# OpenClaw's header names the channel and the sender, whose name may then be repeated.
_CHANNEL = re.compile(
    r"\[(?:WebChat|WhatsApp|Telegram|Signal|Slack|Discord|Google Chat|iMessage|Teams|Matrix|Zalo"
    rf"|[A-Z]\w{{1,20}}(?=[^\]\n]{{0,200}} [A-Z][a-z]{{2}} {_CLOCK}))"
    rf" (?=[^\]\n]{{0,200}}(?:\bid:|{_CLOCK}))(?P<header>[^\]\n]{{1,300}})\]\s*"
)
# Hermes puts a skill's whole text in the message, with the person's instruction inside it.
_SKILL = "[IMPORTANT: The user has invoked the "
_SKILL_INSTRUCTION = re.compile(
    r"\n(?:The user has provided the following instruction alongside the skill invocation"
    r"|User instruction): (.*?)(?:\n\n\[(?:Runtime note:|Loaded as part of the )|\Z)",
    re.DOTALL,
)

_CONTINUATIONS = (
    "[System: Your previous ",
    "[System: The previous response ",
    "[System: Continue now.",
    "[System: You edited code ",
    "[Your active task list was preserved ",
    "You've reached the maximum number of tool-calling iterations",
)
_AUTOMATIC = (
    # OpenClaw
    "[OpenClaw ",
    "[Inter-session message]",
    "[Subagent Context]",
    "Follow the heartbeat monitor scratch",
    "Read HEARTBEAT.md",
    "Run the following periodic tasks (only those due",
    "A scheduled reminder has been triggered.",
    "A scheduled cron event was triggered",
    "An async command you ran earlier ",
    "An async command completion event ",
    "An async command the user already approved ",
    "An async command did not run.",
    "A new session was started via /new or /reset",
    "Continue the OpenClaw runtime event.",
    "The conversation history before this point was compacted",
    # Hermes
    _SKILL,
    "[IMPORTANT: You are running as a scheduled cron job.",
    "[IMPORTANT: Background process ",
    "[IMPORTANT: MCP servers have been reloaded.",
    "[ASYNC DELEGATION ",
    "[CONTEXT COMPACTION — REFERENCE ONLY]",
    "[CONTEXT SUMMARY]:",
    "[System: The ",
)
_SCHEDULED = re.compile(
    r"\A(?:\[(?i:cron|heartbeat|scheduled|automated)[\]:]|HEARTBEAT\Z)|[Rr]eply HEARTBEAT_OK\b"
)
_CHORES = (
    "Pre-compaction memory flush",
    "[Subagent Context] You are running as a subagent",
    "Review the conversation above and consider saving to memory",
    "Review the conversation above and update the skill library",
    "Review the conversation above and update two things:",
    "You are running as Hermes' background skill CURATOR",
    "You are a summarization agent creating a context checkpoint.",
    "You are performing a CONTEXT CHECKPOINT COMPACTION",
)
_CHORE_BRIEFS = (
    "You are a context summarization assistant.",
    "You are a focused subagent working on a specific delegated task.",
    "You are a security reviewer for an AI coding agent.",
)
_SILENCE = re.compile(
    r"\W{0,8}(?:(?i:NO_REPLY|HEARTBEAT_OK|\[SILENT\])|ANNOUNCE_SKIP|REPLY_SKIP|NO REPLY|SILENT)"
    r"\W{0,8}"
)


def without_envelope(message: str) -> str:
    """A user message without what its host added. With nothing added, it comes back unchanged."""
    if not _MAY_BE_WRAPPED.search(message):
        return message
    text, inserted = _INSERTED.subn("", message)
    text = text.strip() if inserted else text
    for _ in range(_MOST_LEADING):
        if not (leading := _LEADING.match(text)):
            break
        text = text[leading.end() :]
    if channel := _CHANNEL.match(text):
        text = text[channel.end() :]
        # In a group the label is not the header's name, and it stays, since it says who spoke.
        sender, colon, rest = text.partition(": ")
        text = rest if colon and channel["header"].startswith(f"{sender} ") else text
    if text.startswith(_SKILL) and (instruction := _SKILL_INSTRUCTION.search(text)):
        return instruction[1].strip()
    return text


def origin(message: str, system: str = "") -> Origin:
    """Who wrote a user message, given with or without its envelope. `system` is the system text.

    - "person": someone typed it.
    - "context": the host's addition to the exchange before it. It opens no exchange.
    - "automatic": a heartbeat, a scheduled job or an event. The agent answers as itself, but
      nobody said it, so nothing is learned from it.
    - "chore": the host's own work, such as a memory flush, a summary or a delegated task.
    """
    words = without_envelope(message).strip()
    if words.startswith(_CONTINUATIONS) or (not words and _INTERNAL in message):
        return "context"
    if words.startswith(_CHORES) or any(brief in system for brief in _CHORE_BRIEFS):
        return "chore"
    return "automatic" if words.startswith(_AUTOMATIC) or _SCHEDULED.search(words) else "person"


def is_context(message: str) -> bool:
    """Whether its `origin` is "context". Quick, since every message of a history is asked."""
    may_be = _INTERNAL in message or message.lstrip().startswith(_CONTINUATIONS)
    return may_be and origin(message) == "context"


def is_silence(reply: str) -> bool:
    """Whether a reply is only the token by which an agent tells its host to send nothing."""
    return bool(_SILENCE.fullmatch(reply.strip()))


def reminders(message: str) -> str:
    """Claude Code's reminder blocks, which carry CLAUDE.md."""
    return "\n".join(found.strip() for found in _REMINDER.findall(message))
