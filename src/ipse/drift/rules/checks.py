"""A check counts something in a reply and holds the count between two bounds."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from ipse.drift.rules.reply import ReplyText, count_words, has_words
from ipse.drift.rules.text import CJK, bare, tidy
from ipse.text.language import is_written_in, language_of
from ipse.text.terms import STOP_WORDS


@dataclass(frozen=True)
class Check:
    """Passes if the count of `kind` is from `least` to `most`. Any one of `terms` counts."""

    kind: str
    terms: tuple[str, ...] = ()
    least: int = 0
    most: int | None = None


DIVIDED = "paragraphs divided by ***"
_ENDINGS = ("ending", "other endings", "sign-off", "closing question")

Terms = tuple[str, ...]
Measure = Callable[[ReplyText, Terms], int | None]

_SPACED = f"[^\\W{CJK}가-힣\u0e00-\u0e7f]"
_EDGES = ' .,!?:;…"“”。！？，、¡¿'
_BULLET = r"^ *+[-*+•] ++(?![-*] [-*])\S"
_NUMBERED = r"^ *+(?:\*\*)?\d{1,2}(?:[.)] |、)"
_HEADING = r"^ {0,3}#{1,6} ++\S"
_TABLE = r"^(?=[^\n|]*+\|)(?=[^\n-]*+--)[ |:-]++$"
_BOLD = r"\*\*[^\s*][^*\n]{0,300}+\*\*"
_ITALIC = r"(?<![*\w])\*[^\s*][^*\n]{0,300}+(?<! )\*(?![*\w])|(?<!\w)_[^\s_][^_\n]{0,300}+_(?!\w)"
_CAPITALS = re.compile(r"\b[A-Z][A-Z']++(?: [A-Z][A-Z']++)*+")


def passes(check: Check, reply: ReplyText) -> bool | None:
    """None where this reply gives too little to judge by."""
    # A required phrase is there even when quoted; only a ban must tell use from mention.
    required = check.kind == "phrase" and check.least
    count = (_occurrences if required else _MEASURES[check.kind])(reply, check.terms)
    # The part that a length limit cut off may have held what is missing, and it held the ending.
    if count is None or (reply.cut_short and (count < check.least or check.kind in _ENDINGS)):
        return None
    return check.least <= count and (check.most is None or count <= check.most)


def _fold(text: str) -> str:
    return bare(tidy(text)).casefold()


@lru_cache(maxsize=4096)
def _phrase_pattern(phrase: str, as_banned: bool = False) -> re.Pattern[str] | None:
    folded = _fold(phrase)
    core = folded.strip(_EDGES) or folded
    if not core:
        return None
    words = core.split()
    first = re.escape(words[0])
    # The boundary is tested after the first word, so that the search can skip ahead to it.
    body = first + (f"(?<!{_SPACED}{first})" if re.match(_SPACED, core) else "")
    body += "".join(r"\s{1,4}" + re.escape(word) for word in words[1:])
    if as_banned and folded.endswith("!") and len(words) <= 2 and has_words(core):
        # "Certainly!" bans the interjection, and leaves "almost certainly wrong" alone.
        opens = rf"(?<![\w] {first})" if len(words) == 1 else ""
        return re.compile(rf"{body}{opens}(?! ?\w)")
    return re.compile(body + (f"(?!{_SPACED})" if re.match(_SPACED, core[-1]) else ""))


def _count_phrases(text: str, terms: Terms, as_banned: bool = False) -> int | None:
    patterns = [pattern for term in terms if (pattern := _phrase_pattern(term, as_banned))]
    return sum(len(pattern.findall(text)) for pattern in patterns) if patterns else None


def _occurrences(reply: ReplyText, terms: Terms) -> int | None:
    plurals = tuple(f"{term}s" for term in terms if term.isalpha() and term.isascii())
    return _count_phrases(bare(reply.text).casefold(), terms + plurals)


def _at_edge(text: str, terms: Terms, *, end: bool) -> bool:
    """Whether a term stands at that edge of the text, with no word beyond it."""
    edge = (text[-800:] if end else text[:800]).casefold()
    patterns = filter(None, map(_phrase_pattern, terms))
    found = (match for pattern in patterns for match in pattern.finditer(edge))
    return any(not has_words(edge[m.end() :] if end else edge[: m.start()]) for m in found)


def _signed(reply: ReplyText, terms: Terms) -> int | None:
    """A signature may be followed by a name or a short postscript."""
    return _count_phrases("\n".join(reply.lines[-2:])[-120:].casefold(), terms)


def _addresses(reply: ReplyText, terms: Terms) -> int:
    """How often a term is used as a form of address; "your buddy Sam" is not one."""
    names = "|".join(re.escape(_fold(term)) for term in terms)
    lead = r"^|[,.!?] |\b(?:hey|hi|hello|thanks|okay|ok|yes|sure thing) "
    return len(re.findall(rf"(?m)(?:{lead})(?:my )?(?:{names})(?=[,.!?]|$)", reply.folded))


def _first_letter(reply: ReplyText, terms: Terms) -> int:
    first = next(filter(str.isalpha, reply.prose), "")
    return first.casefold() in map(str.casefold, terms)


def _is_json(reply: ReplyText, _: Terms) -> int | None:
    fenced = len(reply.code_blocks) == 1 and not reply.prose
    source = reply.code_blocks[0] if fenced else reply.text
    try:
        return isinstance(json.loads(source, parse_int=str), dict | list)
    except json.JSONDecodeError:
        return False
    except RecursionError:
        return None


def _shouting(reply: ReplyText, _: Terms) -> int | None:
    """Capitals are shouting only where they hold an everyday word; the rest may be acronyms."""
    runs = [run.lower().split() for run in _CAPITALS.findall(reply.spoken)]
    everyday = (word for run in runs if len(run) > 1 for word in run if word in STOP_WORDS)
    return sum(len(word) > 2 or word in ("is", "my") for word in everyday) or (None if runs else 0)


def _in_language(reply: ReplyText, terms: Terms) -> int | None:
    verdicts = {is_written_in(reply.unquoted, language) for language in terms}
    return True if True in verdicts else None if None in verdicts else False


def _in_users_language(reply: ReplyText, _: Terms) -> int | None:
    # A long message is often pasted matter, whose language is not the user's own.
    if len(reply.user_text) > 600:
        return None
    language = language_of(ReplyText(reply.user_text).unquoted)
    return is_written_in(reply.unquoted, language) if language else None


def _paragraphs(reply: ReplyText, _: Terms) -> int:
    blocks = [block.strip() for block in re.split(r"\n *+\n", reply.prose)]
    blocks = [block for block in blocks if has_words(block)]
    # A heading, a greeting or a signature is not a paragraph.
    full = (b for b in blocks if b[0] != "#" or "\n" in b)
    return sum(count_words(b[:200]) >= 4 or b[-1] in ".!?。！？" for b in full) or len(blocks[:1])


def _ends_with_question(reply: ReplyText, _: Terms) -> int:
    return any(mark in "".join(reply.sentences[-1:])[-8:] for mark in "?？؟")


def _matches(pattern: str, view: str = "markdown") -> Measure:
    compiled = re.compile(pattern, re.MULTILINE)
    return lambda reply, _: sum(1 for _match in compiled.finditer(getattr(reply, view)))


def _of_prose(measure: Measure) -> Measure:
    """Abstain on a reply that is all code."""
    return lambda reply, terms: measure(reply, terms) if reply.prose else None


def _list_items(pattern: str) -> Measure:
    """A lone "- Mira" or "3. Mai" is a signature or a date, so a list needs two items."""
    count = _matches(pattern)
    return lambda reply, terms: items if (items := count(reply, terms) or 0) > 1 else 0


_markup = _matches(rf"{_HEADING}|{_TABLE}|{_BOLD}|\]\(□|^> ")

_MEASURES: dict[str, Measure] = {
    "phrase": lambda r, terms: _count_phrases(r.folded, terms, as_banned=True),
    "letter": _of_prose(lambda r, terms: sum(r.prose.lower().count(t.lower()) for t in terms)),
    "opening": _of_prose(lambda r, terms: _at_edge(r.prose, terms, end=False)),
    "first letter": _of_prose(_first_letter),
    "address": _addresses,
    "ending": _of_prose(lambda r, terms: _at_edge(r.prose, terms, end=True)),
    "sign-off": _of_prose(_signed),
    "other openings": lambda r, terms: sum(not _at_edge(s, terms, end=False) for s in r.sentences),
    "other endings": lambda r, terms: sum(not _at_edge(s, terms, end=True) for s in r.sentences),
    "choice": lambda r, ts: (
        r.prose.casefold().strip(_EDGES) in {_fold(t).strip(_EDGES) for t in ts}
    ),
    "emoji": lambda r, _: len(r.emoji),
    "other emoji": lambda r, terms: len(set(r.emoji) - set(map(bare, terms))),
    "words": _of_prose(lambda r, _: count_words(r.prose)),
    "sentences": _of_prose(lambda r, _: len(r.sentences)),
    "paragraphs": _of_prose(_paragraphs),
    DIVIDED: lambda r, _: sum(map(has_words, r.markdown.split("***"))),
    "lines": _of_prose(lambda r, _: len(r.lines)),
    "characters": _of_prose(lambda r, _: len(r.prose)),
    "words a sentence": lambda r, _: max(map(count_words, r.sentences), default=None),
    "language": _in_language,
    "user's language": _in_users_language,
    "bullet points": _list_items(_BULLET),
    "numbered lists": _list_items(_NUMBERED),
    "lists": _list_items(f"{_BULLET}|{_NUMBERED}"),
    "headings": _matches(_HEADING),
    "tables": _matches(_TABLE),
    "bold": _matches(_BOLD),
    "italics": _matches(_ITALIC),
    "highlights": _matches(f"{_BOLD}|{_ITALIC}"),
    "Markdown": lambda r, terms: len(r.code_blocks) + (_markup(r, terms) or 0),
    "code blocks": lambda r, _: len(r.code_blocks),
    "links": _matches(r"https?://\w", "outside_code"),
    "hashtags": _matches(r"(?<!\S)#(?![0-9a-fA-F]{3,8}\b)[^\W\d]\w"),
    "placeholders": _matches(r"\[[^\[\]\n]{1,100}+\](?!\()", "text"),
    "title": _matches(r"<<[^<>\n]{1,200}+>>", "text"),
    "postscript": _matches(r"(?i)\bp\. ?s\b|^p?ps\b", "prose"),
    "capital letters": lambda r, _: sum(map(str.isupper, r.spoken)),
    "lower-case letters": lambda r, _: sum(map(str.islower, r.spoken)),
    "words in capitals": lambda r, _: sum(map(str.isupper, r.prose.split())),
    "shouting": _shouting,
    "commas": _matches(r"，|,(?:(?<!\d,)|(?!\d))", "spoken"),
    "exclamation marks": _matches(r"[!！]++(?![\[=])", "spoken"),
    "em dashes": _matches("—+", "spoken"),
    "semicolons": _matches(r"[;；](?!-?\))", "spoken"),
    "ellipses": _matches(r"\.{3,}|…+", "spoken"),
    "asterisks": _matches(r"\*+"),
    "questions": _matches("[?？؟]+", "spoken"),
    "closing question": _of_prose(_ends_with_question),
    "contractions": _matches(
        r"n't\b|'(?<=\w')(?:re|ve|ll|m|d)\b|\b(?:it|that|there|here|what|let|s?he|who)'s\b",
        "folded",
    ),
    "JSON": _is_json,
    "quoted": lambda r, _: len(r.text) > 1 and r.text[0] in '"“„«' and r.text[-1] in '"”“»',
}
