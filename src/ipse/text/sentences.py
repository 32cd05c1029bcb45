"""Cut text into sentences, with sentencex.

A line break always ends a sentence. A bracket, a piece of code or a quotation is not divided.
"""

import re
from collections.abc import Iterator

import sentencex  # type: ignore[import-untyped]

# sentencex takes quadratic time on Chinese, so a long line is read a stretch at a time.
_STRETCH = 2_000
_LINE = re.compile(r"[^\n\r]+")

# sentencex is made for edited prose. In chat, "me." is not Maine, "!!" ends a sentence even before
# a small letter, and a smiley opens no bracket. It is shown a copy in which these are plain.
_ABBREVIATION = re.compile("dr|mrs?|ms|prof|st|mt|vs|etc|approx|incl|cf|al|bzw|sra?")
_LAST_WORD = re.compile(r"(?<![\w.])([a-z]{2,}+|No)(?=\. \D)")
_MISREAD = re.compile(
    r"!(?=[!?])|\?(?=[!?])|[()](?<=[:;].)|[()](?<=[:;]-.)|\.(?<=approx\.)|\.(?<=max\.)(?= \d)"
)
_CLOSERS = re.compile(r"(?:(?<=\S)[*_~\"'”’»)\]」』]++(?!\w))?")
_QUOTE = re.compile('["“”]')
# After a quotation, only a capital shows that the sentence has ended.
_GOES_ON = re.compile(r"(?:(?<=[\"”»」』])|(?<=[\"”»」』] ))(?! ?[A-ZÀ-ÞА-Я])")
_LIST_NUMBER = re.compile(r"\W*\d{1,3}\.\s*")


def sentences(text: str, longest: int = _STRETCH, *, in_quotes: bool = False) -> list[str]:
    """Exact parts of `text`, less the space between them. One over `longest` is cut at a space.

    With `in_quotes`, quoted speech is divided too.
    """
    return [text[start:end] for start, end in spans(text, longest, in_quotes=in_quotes)]


def spans(
    text: str, longest: int = _STRETCH, *, in_quotes: bool = False
) -> Iterator[tuple[int, int]]:
    """Where each of the `sentences` starts and ends."""
    for line in _LINE.finditer(text):
        start = line.start()
        while start < line.end():
            for end in _ends(text, start, line.end(), in_quotes):
                while start < end:
                    stop = _at_a_space(text, start, end, longest)
                    part = text[start:stop]
                    if words := part.strip():
                        first = stop - len(part.lstrip())
                        yield first, first + len(words)
                    start = stop


def _ends(text: str, start: int, line_end: int, in_quotes: bool) -> list[int]:
    """The ends of the next few sentences."""
    stop = _at_a_space(text, start, line_end, _STRETCH)
    ends: list[int] = []
    at = start
    shown = _as_prose(text[start:stop])
    for piece in sentencex.segment("en", _QUOTE.sub("*", shown) if in_quotes else shown)[:-1]:
        at += len(piece)
        closers = _CLOSERS.match(text, at, stop)
        end = closers.end() if closers else at
        # The stop in "Node.JS" has no space after it. Chinese stops need none.
        is_apart = any(map(str.isspace, text[end - 1 : end + 1])) or not text[at - 1].isascii()
        is_number = _LIST_NUMBER.fullmatch(text, ends[-1] if ends else start, end)
        if is_apart and not is_number and not _GOES_ON.match(text, end):
            ends.append(end)
    # The last sentence of a stretch may go on in the next, so it is read again there.
    return [*ends, stop] if stop == line_end or not ends else ends


def _as_prose(text: str) -> str:
    text = _LAST_WORD.sub(_as_plain_word, text) if ". " in text else text
    return _MISREAD.sub("x", text)


def _as_plain_word(word: re.Match[str]) -> str:
    return word[0] if _ABBREVIATION.fullmatch(word[0]) else "x" * len(word[0])


def _at_a_space(text: str, start: int, end: int, longest: int) -> int:
    limit = start + longest
    return end if end <= limit else text.rfind(" ", start + longest // 2, limit) + 1 or limit


def shortened(text: str, length: int) -> str:
    """The whole words within `length` characters, and an ellipsis if there are more."""
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + "…"
