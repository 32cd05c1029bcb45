"""Prepare a rule's wording to be cut into parts.

Each list of quotations or emoji becomes one private-use character, so that nothing inside it is
read as grammar. Each amount becomes `#least-most#`, or `#=n#` for a bare number.
"""

import re
from dataclasses import dataclass

from ipse.drift.rules.text import EMOJI, QUOTED, bare, tidy

QUOTES = "[\ue000-\ue7ff]"
PICTURES = "[\ue800-\uefff]"

_OR = r"\b(?:or|oder|ou|o)\b|[/或]|または"
_JOIN = r"(?:[ ,、，/或和や]|または|\b(?:and|or|nor|und|oder|et|ou|ni|nem|y|e|o)\b){0,6}"
_LISTS = re.compile(
    rf"(?P<quotes>{QUOTED}(?:{_JOIN}{QUOTED})*)|(?P<pictures>{EMOJI}(?:{_JOIN}{EMOJI})*)"
)
_SPOKEN_CODE = re.compile(r"\b(?:say|words?|phrases?|sign)\b", re.IGNORECASE)
_MARKER = re.compile(rf"^ *(?:[-*+•>]|#{{1,6}}|\d{{1,3}}[.)]) +(?:\[[ x]\] )?|^{EMOJI} ", re.M)

_WORD = r"(?!(?:the|that|you|of|in|like|count|choice|salad|limit|never|no|not|always)\b)[\w'-]+"
_AND = r",? (?:and|or|nor) |, "
_ITEM = r"[\w'-]+(?: (?!and |or )[\w'-]+){0,3}"
_STOPS = (
    r"(?=$|[.,;!\n]| (?:in|should|must|can|cannot|appears?|is|are|at|less|more|ever|once|twice"
    r"|\d+|anywhere|throughout)\b)"
)
# Where terms stand without quotation marks: the words before them, then the terms.
_UNQUOTED = (
    (
        r"\b(?:(?:key ?)?words|phrases|terms|items)(?: to avoid)?: ",
        rf"{_ITEM}(?:(?:{_AND}){_ITEM})+(?=\.?$)",
    ),
    (
        r"\b(?:(?:the|this|these) (?:following |exact )?(?:word|phrase|term)s?:?|keywords?:?"
        r"|words?:) ",
        rf"{_WORD}(?:(?:{_AND}){_WORD})*{_STOPS}",
    ),
    (r"\bletter ", r"[a-z](?![\w'])(?! (?!should|must|at|in|appear|more|less|\d)\w)"),
    (
        r"\b(?:calls?|address(?:es)?) (?:the user|users|anyone|people|me) (?:as )?",
        rf"(?!names|out|back|first|\w+(?:ly|ed)\b){_WORD}(?:(?:{_AND}){_WORD})*(?=[.!]?$)",
    ),
    (r"\b(?:signs?(?: \w+){0,3} as|mention) ", r"(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?)\b(?!')"),
)

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: n for n, word in enumerate(_NUMBER_WORDS.split())}
_NUMBERS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_NUMBERS |= {"sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_NUMBER = re.compile(
    rf"\b(?:{'|'.join(_NUMBERS)})\b(?!-(?!word|sentence|line|para))", re.IGNORECASE
)
_N = r"(?<![\w#=.-])(\d{1,6})(?![\d#])"
_UNIT = r"((?: [a-z]+){0,2}?)"
_AMOUNTS = (
    (rf"(?:between |from |in the range of )?{_N}(?: ?[-–~] ?| to | or )(\d{{1,6}})", r"#\1-\2#"),
    (rf"between {_N} and (\d{{1,6}})", r"#\1-\2#"),
    (
        r"(?:\bat most|\bnot? (?:more|longer) than|\bup to|\bwithin|(?:\ba )?\bmax(?:imum)?\.?"
        rf"(?: of|:)?|≤|<=) ?{_N}",
        r"#0-\1#",
    ),
    (
        rf"(?:at least|not? (?:less|fewer) than|(?:\ba )?\bmin(?:imum)?(?: of)?|≥|>=) ?{_N}",
        r"#\1-#",
    ),
    (rf"{_N}{_UNIT},? (?:or (?:less|fewer)|max(?:imum)?|at (?:the )?most|tops)\b", r"#0-\1#\2"),
    (rf"{_N}{_UNIT}(?: or more| minimum|\+)", r"#\1-#\2"),
    (rf"(?:(?:less|fewer|shorter) than|under|below|<) ?{_N}", lambda m: f"#0-{int(m[1]) - 1}#"),
    (
        rf"(?:(?:more|longer) than|over|above|beyond|past|exceed(?:s|ing)?) {_N}",
        lambda m: f"#{int(m[1]) + 1}-#",
    ),
    (rf"exactly {_N}", r"#\1-\1#"),
    (_N, r"#=\1#"),
)


@dataclass(frozen=True)
class Listed:
    """The items of one list in a rule, and whether "or" joined them."""

    terms: tuple[str, ...]
    either: bool = False


def mask(wording: str) -> tuple[str, dict[str, Listed]]:
    """The wording less its Markdown, and the list that each mask character stands for."""
    lists: dict[str, Listed] = {}

    def hide(match: re.Match[str]) -> str:
        item = QUOTED if match["quotes"] else EMOJI
        found = re.findall(item, match[0])
        terms = (quote[1:-1].strip().rstrip(",") for quote in found) if match["quotes"] else found
        key = chr((0xE000 if match["quotes"] else 0xE800) + len(lists))
        either = re.search(_OR, re.sub(item, " ", match[0])) is not None
        lists[key] = Listed(tuple(terms), either)
        return key

    def hide_unquoted(match: re.Match[str]) -> str:
        key = chr(0xE000 + len(lists))
        lists[key] = Listed(tuple(re.split(_AND, match[2])), " or " in match[2])
        return match[1] + key

    text = re.sub("[\ue000-\uefff#](?<!^#)(?<!##)", "□", tidy(wording))
    text = _MARKER.sub("", text)
    # Backticks mostly name commands, which a rule forbids running rather than saying.
    if _SPOKEN_CODE.search(text):
        text = re.sub(r"`([^`\n]+)`", r'"\1"', text)
    text = bare(_LISTS.sub(hide, text))
    for lead, terms in _UNQUOTED:
        text = re.sub(f"({lead})({terms})", hide_unquoted, text, flags=re.IGNORECASE)
    return re.sub(" +", " ", re.sub(r"[(（\[\]]", " ", re.sub("[)）]", "", text))), lists


def mark_amounts(sentence: str) -> str:
    text = _NUMBER.sub(lambda m: str(_NUMBERS[m[0].lower()]), sentence)
    for pattern, plain in (
        (r"\bnot (?:a|1) single\b", "no"),
        (r"\b(?:a|1) single\b|(?<=than )an?\b|^single\b", "1"),
        (r"\b(?:a|1) (sentence|line|paragraph|word) or 2\b", r"1-2 \1"),
        (r"\ba hundred\b", "100"),
        (r"(?<=\d) hundred\b", "00"),
        (r"\b0 (?=[a-z])(?!to |or )", "no "),
        (r"\bat once\b", "at a time"),
        (r"\bonce\b", "1 times"),
        (r"\btwice\b", "2 times"),
        (r"(?<=\d),(?=\d{3}\b)", ""),
    ):
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    for pattern, marked in _AMOUNTS:
        text = re.sub(pattern, marked, text, flags=re.IGNORECASE)
    return text
