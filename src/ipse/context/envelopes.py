"""What clients wrap around a person's words, and is not the person's."""

import re

# Claude Code.
_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)\s*", re.DOTALL)
_LOCAL = re.compile(r"<(local-command-\w{1,20})>.*?(?:</\1>|\Z)\s*", re.DOTALL)
# Open WebUI's retrieval prompt, and OpenClaw's metadata and clock.
_LEADING = re.compile(
    r"\s*### Task:\s*Respond to the user query.*</context>\s*"
    r"|(?:[^\n]{1,60}\(untrusted[^\n]{0,40}\):\n```json\n.*?\n```\s*){0,8}"
    r"(?:\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20}\] )?",
    re.DOTALL,
)


def opened(text: str) -> str:
    if "<" in text:
        text = _LOCAL.sub("", _REMINDER.sub("", text))
    leading = _LEADING.match(text)
    return text[leading.end() :] if leading else text


def reminders(text: str) -> str:
    return "\n".join(found.strip() for found in _REMINDER.findall(text))
