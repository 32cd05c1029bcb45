"""Separate a model's reply from the reasoning that it wrote between tags.

A block at the start is reasoning, closed or not. A later block is reasoning only if it is closed.
Some chat templates open the block themselves, so a closing tag with no tag before it ends
reasoning too. A tag in code, in quotes or in the middle of a sentence is only mentioned, and stays.
"""

import re

_NAMES = ("think", "thinking", "thought", "reasoning", "reasoning_scratchpad", "seed:think")
_CLOSERS = {f"<{name}>": f"</{name}>" for name in _NAMES} | {
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
}
_TAGS = (*_CLOSERS, *_CLOSERS.values())
_TOKEN = re.compile("|".join(map(re.escape, _TAGS)) + r"|`{1,6}|~~~|\n", re.IGNORECASE | re.ASCII)
_STARTS = frozenset(token[:n] for token in (*_TAGS, "`" * 6, "~~~") for n in range(1, len(token)))
_LONGEST = max(map(len, _TAGS))
_SENTENCE_ENDS = "\n.!?…。！？"
_QUOTES = "\"'“‘«「(*_"


def without_reasoning(text: str) -> str:
    """The reply alone. A text with no reasoning comes back unchanged."""
    stream = ReasoningFilter()
    stream.feed(text)
    stream.end()
    return stream.reply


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
        self._kept: list[str] = []
        self._returned = 0  # How many pieces of `_kept` have gone out.
        self._tail = ""  # The possible start of a token.
        self._block: list[str] = []
        self._closer = ""  # Set inside a block.
        self._code = ""  # The backticks or tildes that opened the current code.
        self._last = "\n"  # The last kept character other than a space.
        self._after_space = False
        self._has_words = False
        self._seen_tag = False
        self._skips_blanks = False

    @property
    def reply(self) -> str:
        """The whole reply without its reasoning, once `end` has been called."""
        return "".join(self._kept)

    def feed(self, text: str) -> str:
        self._read(self._tail + text, is_last=False)
        is_ready = self._has_words and (self._seen_tag or not self._hold)
        return self._release() if is_ready else ""

    def end(self) -> str:
        self._read(self._tail, is_last=True)
        if self._has_words:
            self._kept += self._block
        self._block = []
        return self._release()

    def _release(self) -> str:
        fresh, self._returned = self._kept[self._returned :], len(self._kept)
        return "".join(fresh)

    def _read(self, text: str, *, is_last: bool) -> None:
        done = 0
        for token in _TOKEN.finditer(text):
            if not is_last and token.end() == len(text) and token[0] in _STARTS:
                break
            self._keep(text[done : token.start()])
            self._take(token[0])
            done = token.end()
        places = () if is_last else range(max(done, len(text) - _LONGEST), len(text))
        cut = next((place for place in places if text[place:].lower() in _STARTS), len(text))
        self._keep(text[done:cut])
        self._tail = text[cut:]

    def _take(self, token: str) -> None:
        tag = token.lower()
        if self._closer:
            self._keep(token)
            if tag == self._closer:
                self._block, self._closer, self._skips_blanks = [], "", True
        elif tag not in _TAGS:
            self._follow_code(token)
            self._keep(token)
        else:
            self._take_tag(token, tag)
            self._seen_tag = True

    def _take_tag(self, token: str, tag: str) -> None:
        if self._is_mention():
            self._keep(token)
        elif tag in _CLOSERS:
            self._block, self._closer = [token], _CLOSERS[tag]
            self._kept = self._kept if self._has_words else []
        elif self._seen_tag and self._has_words:
            self._keep(token)
        else:
            self.unopened = self.unopened or self._has_words
            self._kept, self._returned, self._last = [], 0, "\n"
            self._has_words, self._skips_blanks = False, True

    def _is_mention(self) -> bool:
        if self._code:
            return True
        return self._last not in _SENTENCE_ENDS if self._after_space else self._last in _QUOTES

    def _follow_code(self, token: str) -> None:
        if token == self._code or (token == "\n" and len(self._code) < 3):
            self._code = ""
        elif token != "\n" and not self._code:
            self._code = token

    def _keep(self, text: str) -> None:
        if self._closer:
            self._block.append(text)
            return
        if self._skips_blanks and (self._after_space or self._last == "\n" or not self._has_words):
            text = text.lstrip()
        if text:
            self._kept.append(text)
            self._skips_blanks = False
            self._has_words = self._has_words or not text.isspace()
            self._last = text.rstrip(" \t")[-1:] or self._last
            self._after_space = text[-1] in " \t"
