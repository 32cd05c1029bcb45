"""The part of a reply that is spoken: no code, data, links or hidden reasoning."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ipse import inputs
from ipse.drift.voice.words import TOKEN
from ipse.errors import InputError
from ipse.text.language import is_foreign, is_written_in
from ipse.text.reasoning import without_asides

MAX_CHARACTERS = 12_000
MIN_WORDS = 4
# Beside code or data, a few words are a caption and show nothing of the voice.
_MIN_WORDS_BESIDE_CODE = 25

SENTENCE_ENDS = frozenset([*".!?。！？؟।…", "..."])
_JSON = re.compile(r'\{\s*["}]|\[\s*(?:["{\[\]]|-?[\d.]+\s*,)')
_LITERAL = re.compile(r"`[^`\n]{1,200}`|https?://[^\s)]+")
_MARKER = re.compile(r"(#{1,6}|\d{1,3}[.)]|[-*+•>])\s+|(\d{1,3}、|・|\|)")
_CODE = re.compile(
    r'\{$|(?<!\})\}[,;]?$|\);$|^"[^"]{1,80}"\s*:|^</?\w+[^<>]{0,200}>|^[\w.\[\]]{1,60} [-+*]?= \S'
    r"|^(?:def|class) \w+[(:]|^import [\w.]+$|^from [\w.]+ import |^\$ |^[\w.]{1,60}\(.*\)$"
    r"|^(?:SELECT .* FROM|INSERT INTO|CREATE TABLE) "
)


@dataclass(frozen=True)
class Line:
    """A line that is not blank. `tokens` are (word, "") and ("", number or sign) pairs."""

    after_blank: bool
    indent: int
    marker: str
    text: str
    tokens: list[tuple[str, str]]

    @cached_property
    def sentences(self) -> list[list[str]]:
        """The words between one stop and the next, as written.

        Stored voices and the background were measured so, and not by `ipse.text.sentences`.
        """
        found: list[list[str]] = [[]]
        for word, sign in self.tokens:
            if word:
                found[-1].append(word)
            elif sign in SENTENCE_ENDS:
                found.append([])
        return [sentence for sentence in found if sentence]


@dataclass(frozen=True)
class SpokenText:
    lines: list[Line]
    words: list[str]  # in lower case
    language: str  # "ENGLISH", or else the script as Unicode names it
    sure_of_language: bool
    beside_code: bool  # or beside a table, so that its length is not the reply's

    @property
    def english(self) -> bool:
        return self.language == "ENGLISH"


def is_prose(text: str) -> bool:
    """Whether `text` holds enough prose to judge, or to learn a voice from."""
    return read_prose(text) is not None


def read_prose(text: str) -> SpokenText | None:
    """The prose in the first MAX_CHARACTERS of `text`, or None if there is too little."""
    if not isinstance(text, str):
        raise InputError(f"A reply must be a string, not {type(text).__name__}; pass its text.")
    text = inputs.storable(without_asides(text).strip()[:MAX_CHARACTERS])
    if _JSON.match(text):
        return None
    lines, beside_code = _spoken_lines(unicodedata.normalize("NFC", text))
    words = [word for line in lines for word, _ in line.tokens if word]
    if not words:
        return None
    language, sure = _language(words)
    enough = _MIN_WORDS_BESIDE_CODE if beside_code else MIN_WORDS
    # A Chinese word is about two characters, and each was counted.
    if len(words) < enough * (2 if language == "CJK" else 1):
        return None
    return SpokenText(lines, [word.lower() for word in words], language, sure, beside_code)


def _spoken_lines(text: str) -> tuple[list[Line], bool]:
    lines: list[Line] = []
    fence = ""
    after_blank = in_code = saw_code = False
    for raw in text.splitlines():
        body = raw.strip()
        if fence:
            fence = "" if body.startswith(fence) else fence
        elif not body:
            after_blank = True
        elif body.startswith(("```", "~~~")) or _CODE.search(body) or (in_code and raw[0] in " \t"):
            if body.startswith(("```", "~~~")) and body[:3] not in body[3:].lstrip(body[0]):
                fence = body[:3]
            if not in_code and lines and lines[-1].text.endswith((":", "：")):
                lines.pop()  # It only announced the code.
            in_code = saw_code = True
        else:
            lines.append(_line(raw, body, after_blank=after_blank))
            after_blank = in_code = False
    return lines, saw_code or any(line.marker == "|" for line in lines)


def _line(raw: str, body: str, *, after_blank: bool) -> Line:
    found = _MARKER.match(body)
    marker = re.sub(r"\d+", "1", found[0].strip()) if found else ""
    text = _LITERAL.sub("0", body[found.end() :] if found else body)
    # The cells of a table are data, though having a table is a matter of layout.
    tokens = [] if marker == "|" else TOKEN.findall(text.replace("’", "'"))
    return Line(after_blank, len(raw) - len(raw.lstrip()), marker, text, tokens)


def _language(written: list[str]) -> tuple[str, bool]:
    """The language as `SpokenText` names it, and whether the words show it clearly."""
    spread = written[:: len(written) // 40 + 1]
    scripts = Counter(unicodedata.name(word[0], "OTHER").split()[0] for word in spread)
    if scripts["HIRAGANA"] > len(spread) / 10:
        return "HIRAGANA", True
    script = scripts.most_common(1)[0][0]
    if script != "LATIN":
        return script, True
    text = " ".join(written)
    return "LATIN" if is_foreign(text) else "ENGLISH", is_written_in(text, "English") is not None
