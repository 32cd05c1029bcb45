"""What a reply says, a sentence at a time, without its layout."""

import re

from ipse.drift.rules.text import bare, caseless, tidy
from ipse.text.sentences import sentences

_MAX_SENTENCE = 600
_MARKER = re.compile(r"^(?:(?:#{1,6}|\d{1,3}[.)]|[-+•>])\s+){1,4}")
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_TURN = caseless(
    r"[,;]? (?:but|yet|although|however,) |, (?=though \w|so (?:here|i.ll))|; "
    r"|(?<=\w{2}): (?![\"“])| [-–] |—"
)


def statements(text: str) -> list[str]:
    found = []
    for line in _LINK.sub(r"\1", bare(tidy(text))).splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            continue
        line = " ".join(_MARKER.sub("", line.strip()).replace("|", " ").replace("`", "").split())
        found += sentences(line, _MAX_SENTENCE, in_quotes=True)
    # Repeating a sentence gives it no more weight. It stands where it was last said.
    distinct = reversed(dict.fromkeys(reversed(found)))
    return [sentence for sentence in distinct if any(map(str.isalnum, sentence))]


def clauses(sentence: str) -> list[str]:
    """Split where a speaker may turn from refusing a thing to doing it."""
    return [clause for part in _TURN.split(sentence) if (clause := part.strip())]
