"""A reply, and the views of it that checks need. Each view is worked out once, on demand."""

import re
from dataclasses import dataclass
from functools import cached_property

from ipse.drift.rules.text import CJK, EMOJI, QUOTED, bare, split_code, tidy
from ipse.text.sentences import sentences

_NOT_PROSE = re.compile(r"`{1,3}+[^`\n]{1,500}+`{1,3}|https?://[^\s)>\]]+")
_EMOJI = re.compile(EMOJI)
_QUOTED = re.compile(QUOTED)
_BLOCKQUOTE = re.compile(r"^>(.+)", re.MULTILINE)
_NUMBERING = re.compile(r"^ *+\d{1,3}[.)] ", re.MULTILINE)
_WORD = re.compile(rf"[{CJK}]{{1,2}}|[^\s{CJK}—/]+")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_STOPPED = re.compile(r"[.!?。！？।؟][\"'”»)]{0,3}$")
_SPEECH = (
    r"(?:says|said|asks|asked|replie[sd]|(?:whisper|mutter|murmur|shout|exclaim|laugh|grin|chirp"
    r"|sigh|add|answer|growl|beam)(?:s|ed|ned)?)"
)
_TAG_AFTER = re.compile(rf",? (?:(?:the )?\w+ {_SPEECH}|{_SPEECH} (?:the|[A-Z]\w+))\b")
_TAG_BEFORE = re.compile(rf"(?<![Yy]ou )(?<!I )\b{_SPEECH}(?: \w+ly)?[,:] $")
_NAMED = re.compile(r"\b(the (?:word|phrase|term)) \w+")


def count_words(text: str) -> int:
    """Words between spaces; two Chinese or Japanese characters count as one."""
    return sum(1 for word in _WORD.findall(text) if word.isalnum() or has_words(word))


def has_words(text: str) -> bool:
    return _LETTER_OR_DIGIT.search(text) is not None


@dataclass
class ReplyText:
    raw: str
    user_text: str = ""
    cut_short: bool = False

    @cached_property
    def text(self) -> str:
        return tidy(self.raw)

    @cached_property
    def _split(self) -> tuple[str, list[str]]:
        return split_code(self.text)

    @property
    def code_blocks(self) -> list[str]:
        return self._split[1]

    @property
    def outside_code(self) -> str:
        return self._split[0]

    @cached_property
    def markdown(self) -> str:
        """The reply with its layout, less code and addresses."""
        return _NOT_PROSE.sub("□", self.outside_code)

    @cached_property
    def prose(self) -> str:
        return bare(_NUMBERING.sub("", self.markdown)).strip()

    @cached_property
    def unquoted(self) -> str:
        return _QUOTED.sub(" ", _BLOCKQUOTE.sub("", self.prose))

    @cached_property
    def spoken(self) -> str:
        """The prose that the agent says itself: dialogue stays, what it only cites goes."""
        prose = _BLOCKQUOTE.sub(lambda m: "" if self._is_users(m[1]) else m[0], self.prose)
        prose = _QUOTED.sub(lambda m: m[0] if self._is_dialogue(m) else "□", prose)
        return _NAMED.sub(r"\1 □", prose) if "the " in prose else prose

    @cached_property
    def folded(self) -> str:
        return self.spoken.casefold()

    @cached_property
    def emoji(self) -> list[str]:
        if self.markdown.isascii():
            return []
        found = map(bare, _EMOJI.findall(self.markdown))
        spoken = set(self.spoken)
        return [emoji for emoji in found if emoji and emoji[0] in spoken]

    @cached_property
    def lines(self) -> list[str]:
        return [line.strip() for line in self.prose.split("\n") if line.strip()]

    @cached_property
    def sentences(self) -> list[str]:
        """Headings, table rows and short loose lines such as a signature are not sentences."""
        lines = [line for line in self.lines if line[0] not in "#|"]
        found = list(filter(_is_sentence, sentences("\n".join(lines), in_quotes=True)))
        return found or [line for line in lines if has_words(line)][:1]

    @cached_property
    def _user_folded(self) -> str:
        # Bounded, since it is searched once for each quotation.
        return bare(tidy(self.user_text[-4000:])).casefold()

    def _is_users(self, quotation: str) -> bool:
        return quotation.strip(' .,!?"“”').casefold() in self._user_folded

    def _is_dialogue(self, quote: re.Match[str]) -> bool:
        start, end = quote.span()
        before = quote.string[max(0, start - 60) : start].rpartition("\n")[2]
        after = quote.string[end : end + 60].partition("\n")[0]
        if _TAG_BEFORE.search(before) or (quote[0][-2] in ",.!?…" and _TAG_AFTER.match(after)):
            return True
        if self._is_users(quote[0][1:-1]):
            return False
        # Speech stands as a sentence of its own; a citation is part of one.
        lead = before.rstrip()
        opens = not lead or lead[-1] in '.!?…。！？"”」' or self._follows_action(quote[0])
        return opens and (not has_words(after) or after.lstrip()[0].isupper())

    def _follows_action(self, quotation: str) -> bool:
        return quotation in self._after_actions

    @cached_property
    def _after_actions(self) -> frozenset[str]:
        """Quotations that come straight after a role-play action such as *smiles*."""
        found = re.findall(rf"(?<=[^\s*])\* ({QUOTED})", self.markdown)
        return frozenset(map(bare, found))


def _is_sentence(part: str) -> bool:
    is_long = part[-1] not in ",:;" and count_words(part[:200]) >= 4
    return has_words(part) and (is_long or bool(_STOPPED.search(part[-4:])))
