"""Separate a model's reply from the reasoning that its chat template puts before it.

Reasoning is only what opens a reply, in a template's own tags. Some templates write the opening
tag themselves, so a first tag that closes ends reasoning too. Any other tag is part of the reply.
"""

import re
from collections.abc import Callable

_CLOSERS = {
    "<think>": "</think>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
}
_TAGS = (*_CLOSERS, *_CLOSERS.values())
_ANY_TAG = "|".join(map(re.escape, _TAGS))
_TAG = re.compile(rf"(?P<tag>{_ANY_TAG})(?=(?P<gap>\s{{0,8}})(?P<next>.?))", re.DOTALL)
_TOKEN = re.compile(rf'{_TAG.pattern}|`{{1,6}}|~~~|\\[\\"]?|["\n]', re.DOTALL)
_STARTS = {token[:n] for token in (*_TAGS, "`" * 6, "~~~", '\\"') for n in range(1, len(token))}
_LONGEST = max(map(len, _TAGS))
_SENTENCE_ENDS = frozenset(".!?…。！？")
_MID_SENTENCE = frozenset(",;:)，、")
_ASIDE = re.compile(
    r"<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)


def without_reasoning(text: str) -> str:
    """The reply alone. A text with no reasoning comes back unchanged."""
    stream = ReasoningFilter()
    stream.feed(text)
    stream.end()
    return stream.reply


def without_asides(text: str) -> str:
    """The reply less all that it marks as thought, anywhere: to be judged, never shown or kept."""
    return _ASIDE.sub(" ", without_reasoning(text))


class ReasoningFilter:
    """Takes the reasoning out of one streamed reply.

    What `feed` and `end` return adds up to `reply`, with one exception: text ahead of a lone
    closing tag has been returned before the tag arrives. `unopened` then becomes true, and `reply`
    leaves that text out. For a model known to write so, `hold` returns nothing until a tag has
    come or the stream has ended.
    """

    def __init__(self, *, hold: bool = False) -> None:
        self.unopened = False
        self._hold = hold
        # Each step reads from a place in the text, and returns how far it got.
        self._step: Callable[[str, int], int] = self._before_reply
        self._kept: list[str] = []
        self._returned = 0  # How many pieces of `_kept` have gone out.
        self._unread = ""
        self._is_last = False
        self._has_reasoned = False
        self._closer = ""
        self._quote = ""  # What opened the current code or quotation.
        self._is_fenced = False
        self._last = ""  # The last kept character that is not blank.
        self._gap = ""  # The blanks since then: none, " ", or "\n" if they hold a line break.

    @property
    def reply(self) -> str:
        """The whole reply without its reasoning, once `end` has been called."""
        return "".join(self._kept)

    def feed(self, text: str) -> str:
        self._read(text)
        is_held = self._hold and self._step != self._in_reply
        return self._release() if self._last and not is_held else ""

    def end(self) -> str:
        self._is_last = True
        self._read("")
        return self._release()

    def _release(self) -> str:
        fresh, self._returned = self._kept[self._returned :], len(self._kept)
        return "".join(fresh)

    def _read(self, piece: str) -> None:
        text, at = self._unread + piece, 0
        while at < len(text):
            step, start = self._step, at
            if (at := step(text, at)) == start and step == self._step:
                break
        self._unread = text[at:]

    def _before_reply(self, text: str, at: int) -> int:
        if text[at].isspace():
            self._keep("" if self._has_reasoned else text[at])
            return at + 1
        found = _TAG.match(text, at)
        if not self._is_last and (not found["next"] if found else text[at:] in _STARTS):
            return at
        if (
            not found
            or _sentence_goes_on(found)
            or (not found["next"] and found[0] not in _CLOSERS)
        ):
            self._step = self._in_reply if self._has_reasoned else self._before_first_tag
            self._keep(found[0] if found else "")
        else:
            self._kept, self._has_reasoned = [], True
            if found[0] in _CLOSERS:
                self._closer, self._step = _CLOSERS[found[0]], self._in_block
        return found.end() if found else at

    def _in_block(self, text: str, at: int) -> int:
        if (place := text.find(self._closer, at)) < 0:
            return max(at, len(text) - _LONGEST)
        self._step = self._before_reply
        return place + len(self._closer)

    def _before_first_tag(self, text: str, at: int) -> int:
        """The text is a reply, unless a closing tag shows that the template opened a block."""
        found = _TOKEN.search(text, at)
        end = found.start() if found else len(text)
        if not self._is_last:
            places = range(max(at, len(text) - _LONGEST), min(end + 1, len(text)))
            end = next((place for place in places if text[place:] in _STARTS), end)
        self._keep(text[at:end])
        if not found or end < found.start():
            return end
        if not self._is_last and (text[end : end + _LONGEST] in _STARTS or found["next"] == ""):
            return end
        if not found["tag"]:
            self._follow_quotes(found[0])
            self._keep(found[0])
        elif self._ends_reasoning(found):
            self._kept, self._returned, self._last = [], 0, ""
            self.unopened = self._has_reasoned = True
            self._step = self._before_reply
        else:
            self._keep(found[0])
            self._step = self._in_reply
        return found.end()

    def _in_reply(self, text: str, at: int) -> int:
        self._keep(text[at:])
        return len(text)

    def _ends_reasoning(self, found: re.Match[str]) -> bool:
        """Templates give the tag a line and then a blank one, or join it to the last word."""
        if found[0] in _CLOSERS or self._quote or self._last in ":：":
            return False
        if self._gap == "\n" and found["gap"].count("\n") > 1:
            return True
        if not self._gap and "\n" in found["gap"]:
            return True
        if self._last in _SENTENCE_ENDS:
            return not _sentence_goes_on(found) and not (found["gap"] and found["next"].islower())
        if self._gap or found["gap"] or not found["next"]:
            return False
        return found["next"].isupper() or (self._last.isalnum() and not _sentence_goes_on(found))

    def _follow_quotes(self, token: str) -> None:
        starts_line = self._gap == "\n" or not self._last
        if token == self._quote or (token == "\n" and not self._is_fenced):
            self._quote, self._is_fenced = "", False
        elif not self._quote and token[0] in '`~"':
            self._quote, self._is_fenced = token, starts_line and len(token) >= 3

    def _keep(self, text: str) -> None:
        if words := text.rstrip():
            self._last, self._gap = words[-1], ""
        if blanks := text[len(words) :]:
            self._gap = "\n" if "\n" in self._gap + blanks else " "
        self._kept += [text] if text else []


def _sentence_goes_on(found: re.Match[str]) -> bool:
    """Whether what follows a tag shows that it is spoken of, as a word."""
    return found["next"] in _MID_SENTENCE or (found["gap"] == " " and found["next"].islower())
