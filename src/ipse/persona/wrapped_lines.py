"""Join the lines of a paragraph that were only wrapped, and keep the others apart."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ipse.persona import cues
from ipse.text.sentences import sentences

_LONGEST_SENTENCE = 600

BOLD_LINE = re.compile(r"\*\*[^*]{1,60}\*\*:?|<[a-z_ -]{2,40}>")
BULLET = re.compile(r"^(?:[•·・●▪–—]|\d{1,2}、|\[[ xX]\]) ?")
_FIELD = re.compile(r"[*_]{0,2}[\w{][\w {}'’]{0,24}[*_]{0,2}[:：]")
_ORDERS = (cues.ORDER, cues.DIRECTIVE, cues.cue("you must", "不要|禁止|严禁|绝不|必须|必ず|決して"))


class MarkdownLine(NamedTuple):
    """One line of a paragraph. It is `in_item` if it is indented under a bullet."""

    number: int
    text: str
    in_item: bool


def unwrap(lines: Sequence[MarkdownLine]) -> Iterator[list[MarkdownLine]]:
    """The lines of one Markdown paragraph, grouped as their writer meant them."""
    for group in _split(lines, _starts_anew):
        joined = " ".join(line.text for line in group)
        if any(len(sentence) > _LONGEST_SENTENCE for sentence in sentences(joined)):
            yield from _split(group, _breaks_run_on)
        else:
            yield group


def _split(
    lines: Sequence[MarkdownLine], is_break: Callable[[str, MarkdownLine], bool]
) -> list[list[MarkdownLine]]:
    groups = [[lines[0]]]
    for previous, line in pairwise(lines):
        if is_break(previous.text, line):
            groups.append([])
        groups[-1].append(line)
    return groups


def _starts_anew(previous: str, line: MarkdownLine) -> bool:
    text = line.text
    if BULLET.match(text) or _FIELD.match(text) or text.startswith(("❌", "✅", "<")):
        return True
    if line.in_item or _dangles(previous):
        return False
    first = text.lstrip("*_")[:1]
    if first.islower():
        return _opens_order(text) and _opens_order(previous) and not text.endswith(".")
    if previous.endswith((*'.!?:"”。！？：」>', ":**")) or BOLD_LINE.fullmatch(previous):
        return True
    if _opens_order(text) or (first.isupper() and cues.OPENER.match(text)):
        return True
    # The capital may be a name's: "Never mention / Acme or its products."
    goes_on = _opens_order(previous) and ("." in text or _dangles(text))
    return len(previous) < 50 and first.isupper() and not goes_on


def _breaks_run_on(previous: str, line: MarkdownLine) -> bool:
    """Whether a line starts anew in a paragraph too long to be one sentence."""
    if _dangles(previous):
        return line.text[:1].isupper() and _opens_order(line.text)
    is_full = 40 < len(previous) < 130 and line.text[:1].islower()
    return _opens_order(line.text) or not is_full


def _opens_order(text: str) -> bool:
    return any(cue.match(text.lstrip("*_")) for cue in _ORDERS)


def _dangles(text: str) -> bool:
    last = text.rpartition(" ")[2].strip("*_")
    return last.endswith((*",，、(—–&/",)) or bool(cues.UNFINISHED.fullmatch(last))
