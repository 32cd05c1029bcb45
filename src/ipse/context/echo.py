"""Remove ipse's own notes from a reply in which the model has read them out.

A line of ipse's wording is removed wherever it stands. A line that may be an answer in itself,
such as a quoted fact or a piece of lore, is removed only straight after another removal.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ipse.context import markup
from ipse.context.summary import AGENT, USER

# Lines are compared without case, spacing, bullets and emphasis, which a copy seldom keeps.
_IGNORED = re.compile(r"[\s*#`•-]+")
_TRAILING = "*`."
_QUOTES = str.maketrans("“”‘’", "\"\"''")
_REST_OF_CLAUSE = re.compile(r"[\w \t]+")
_BLANKS = re.compile(r"\s+")
_ITEM_ABOUT_USER = re.compile(r'- [^"]*\buser\b[^"]*: "')
# A shorter line, such as "Background:", can occur in a reply by chance.
_TELLING_LENGTH = 24
_LONGEST_GAP = 32


def _key(text: str) -> str:
    return _IGNORED.sub("", text).casefold().translate(_QUOTES)


_OPENERS = frozenset(map(_key, markup.OPENERS))
_CLOSERS = frozenset(map(_key, markup.CLOSERS))


@dataclass
class _Match:
    """The longest line that a text begins with: its key, and its length in that text."""

    line: str = ""
    length: int = 0
    _key: str = ""
    _read: int = 0
    _gap: int = 0

    def read(self, text: str, start: int, keys: Sequence[str]) -> bool:
        """Go on from the last call. True once no further text can change the result."""
        for at in range(start + self._read, len(text)):
            self._read += 1
            if self.line and self.length == self._read - 1 and text[at] in _TRAILING:
                self.length += 1
            if not (letters := _key(text[at])):
                self._gap += 1
                if self._gap > _LONGEST_GAP:
                    return True
                continue
            self._key, self._gap = self._key + letters, 0
            place = bisect_left(keys, self._key)
            if place == len(keys) or not keys[place].startswith(self._key):
                return True
            if keys[place] == self._key:
                self.line, self.length = self._key, self._read
        return False


class EchoFilter:
    """Filters one reply, piece by piece. `sent` is the blocks that ipse added to its request.

    The output does not depend on where the pieces are cut. `removed` says whether any text went.
    """

    def __init__(self, sent: Sequence[str]) -> None:
        blocks = set(filter(None, sent))
        self._telling = sorted({key for block in blocks for key in _telling_keys(block)})
        self._every = sorted({*self._telling, *map(_key, _lines("\n".join(blocks)))})
        self.removed = False
        self._held = ""
        self._match = _Match()
        self._in_clause = False
        self._after_removal = False
        self._in_block = False
        self._list_is_open = False
        self._in_item = False
        # What follows an opening marker goes if the block is closed, and is shown if it never is.
        self._enclosed: list[str] | None = None

    def feed(self, text: str) -> str:
        """The text that may be shown now."""
        return self._scan(text, is_last=False) if self._telling else text

    def end(self) -> str:
        """The text that was held back, less any notes."""
        rest = self._scan("", is_last=True)
        enclosed, self._enclosed = self._enclosed or [], None
        return rest + "".join(enclosed)

    def _scan(self, piece: str, *, is_last: bool) -> str:
        text, at = self._held + piece, 0
        shown: list[str] = []
        while at < len(text):
            if end := self._skip_remains(text, at):
                at = end
                continue
            plain = (_REST_OF_CLAUSE if self._in_clause else _BLANKS).match(text, at)
            if not plain:
                keys = self._every if self._in_block else self._telling
                is_decided = text[at].isspace() or self._match.read(text, at, keys)
                if not (is_decided or is_last):
                    break
                match, self._match = self._match, _Match()
                if removed := self._remove(match, text, at, is_cut_short=not is_decided):
                    at += removed
                    continue
                self._in_clause = text[at].isalnum()
                self._after_removal = self._in_block = self._list_is_open = False
            end = plain.end() if plain else at + 1
            (shown if self._enclosed is None else self._enclosed).append(text[at:end])
            at = end
        self._held = text[at:]
        return "".join(shown)

    def _skip_remains(self, text: str, at: int) -> int:
        """The end of the blanks after a removal, or of an altered item of a removed list."""
        if self._in_item:
            end = text.find("\n", at)
            self._in_item = end < 0
            return len(text) if end < 0 else end + 1
        return at + 1 if self._after_removal and text[at].isspace() else 0

    def _remove(self, match: _Match, text: str, at: int, *, is_cut_short: bool) -> int:
        """How many characters from `at` are notes."""
        is_item = text[at] == "-"
        if match.line:
            self._list_is_open = is_item or match.line.endswith(":")
            length = match.length
        elif self._list_is_open and is_item:
            self._in_item, length = True, 1
        elif self._in_block and is_cut_short and len(text) - at >= _TELLING_LENGTH:
            length = len(text) - at
        else:
            return 0
        if match.line in _CLOSERS:
            self._enclosed = None
        elif match.line in _OPENERS and self._enclosed is None:
            self._enclosed = []
        self.removed = self._after_removal = True
        self._in_clause, self._in_block = False, match.line not in _CLOSERS
        return length


def _lines(block: str) -> list[str]:
    return [line for line in block.splitlines() if _key(line)]


def _telling_keys(block: str) -> Iterator[str]:
    """What shows by itself that the block is being read out."""
    markers = _OPENERS | _CLOSERS
    yield from markers
    is_summary = bool(markup.split_summary(block)[0])
    body = [line for line in _lines(block) if _key(line) not in markers]
    for line, following in zip_longest(body, body[1:], fillvalue=""):
        if line.startswith(("- ", " ")):
            if _ITEM_ABOUT_USER.match(line):
                yield _key(line)
        elif line.startswith((USER, AGENT)) if is_summary else len(_key(line)) >= _TELLING_LENGTH:
            yield _key(line)
        elif following:
            yield _key(line + following)
