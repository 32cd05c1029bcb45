"""A reply as a set of marks: small yes-or-no signs of manner, each written "kind:detail"."""

import re
from dataclasses import dataclass

from ipse.drift.voice.prose import SENTENCE_ENDS, Line, SpokenText
from ipse.drift.voice.words import grammar

EMOJI = re.compile("[\U0001f000-\U0001faff\u2600-\u27bf\u2b50\ufe0f]")
_PAUSES = frozenset(",，、!！")
_LENGTHS = (12, 25, 50, 100, 200, 350)
_SENTENCE_LENGTHS = (8, 12, 16, 20, 25)
_LINE_LENGTHS = (10, 20, 35, 60)
_WORD_LENGTHS = (4, 4.4, 4.8, 5.2, 5.6)
_LABEL = re.compile(
    r"(?P<bold_colon>\*\*[^*]{1,80}\*\*[:：])|(?P<colon_bold>\*\*[^*]{1,80}[:：]\*\*)"
    r"|(?P<bold>\*\*)|(?P<colon>[^.:,]{1,50}: \S)|(?P<dash>[^.:,]{1,50} [-–] \S)"
)
_LAYOUT_SIGNS = frozenset(["**", *":-#|：", "--"])


@dataclass(frozen=True)
class MarkKind:
    weight: float  # lower for marks that the subject sways, or that tend to come together
    repeats: bool  # a longer reply has more chances to show it
    groups: tuple[str, ...]  # excusing any of these leaves it out
    spare: int = 0  # slots shared by the marks that the background has not seen


KINDS = {
    "word": MarkKind(0.4, True, ("language",), 192),
    "start": MarkKind(0.6, True, ("language",), 64),
    "aside": MarkKind(0.7, True, ("language",), 64),
    "sign": MarkKind(1, True, ("language",), 32),
    "emoji": MarkKind(1, True, ("emoji",), 32),
    "markup": MarkKind(1.4, True, ("layout",), 4),
    "line": MarkKind(1, True, ("layout",), 32),
    "frame": MarkKind(0.7, False, ("layout", "length"), 16),
    "opening": MarkKind(1, False, ("language",), 64),
    "closing": MarkKind(1, False, ("language", "length"), 64),
    "last": MarkKind(0.5, False, ("language", "length"), 64),
    "length": MarkKind(1.7, False, ("length", "language")),
    "pace": MarkKind(0.6, False, ("length", "layout", "language")),
}


def find_marks(prose: SpokenText) -> set[str]:
    return _wording(prose) | _signs(prose) | _layout(prose.lines) | _measures(prose)


def _wording(prose: SpokenText) -> set[str]:
    mask = {word: grammar(word, english=prose.english) or "_" for word in set(prose.words)}
    spoken = [line.sentences for line in prose.lines if line.sentences]

    def masked(words: list[str]) -> str:
        return " ".join(mask[word.lower()] for word in words)

    marks = {f"word:{word}" for word in mask.values()}
    marks |= {f"start:{masked(sentence[:1])}" for line in spoken for sentence in line}
    for kind, sentence in ("opening", spoken[0][0]), ("closing", spoken[-1][0]):
        marks |= {f"{kind}:{masked(sentence[:1])}", f"{kind}:{masked(sentence[:2])}"}
    last = spoken[-1][-1]
    marks.add(f"closing:. {masked(last[:1])}")
    return marks | {f"last:{mask[word.lower()]}" for word in last}


def _signs(prose: SpokenText) -> set[str]:
    marks = set()
    for line in prose.lines:
        if "’" in line.text:
            marks.add("sign:’")
        if ".  " in line.text:
            marks.add("sign:two spaces")
        signs = [".", *(sign for _, sign in line.tokens), "."]
        for before, (word, sign), after in zip(signs, line.tokens, signs[2:], strict=False):
            if word:
                # Exclamations and pet names ("Arr, ...", "..., love.") are in no list of words.
                opens = before in SENTENCE_ENDS and after in _PAUSES
                if opens or (before in _PAUSES and after in SENTENCE_ENDS):
                    marks.add(f"aside:{word.lower()}")
            elif sign in _LAYOUT_SIGNS:
                marks.add(f"markup:{sign}")
            elif EMOJI.match(sign):
                marks.add(f"emoji:{sign}")
            elif not sign.isdigit():
                marks.add(f"sign:{sign}")
    return marks


def _layout(lines: list[Line]) -> set[str]:
    marks = set()
    previous = "top"
    for line in lines:
        marker = (">" if line.indent else "") + line.marker
        label = found.lastgroup if (found := _LABEL.match(line.text)) else ""
        last = EMOJI.sub("", line.text).rstrip(" \u200d")[-1:]
        end = last if last in '.!?:,*")。！？：' else "word"
        shapes = [
            f"marker {marker}",
            f"label {label}",
            f"end {end}",
            f"marker {marker} label {label}",
            f"marker {marker} end {end}",
            f"{previous} {'blank' if line.after_blank else 'then'} {marker}",
        ]
        if line.indent:
            shapes.append(f"indent {min(line.indent, 5)}")
        marks |= {f"line:{shape}" for shape in shapes}
        for place, edge in ("first", lines[0]), ("last", lines[-1]):
            if line is edge:
                marks |= {f"frame:{place} {marker} {label}", f"frame:{place} end {end}"}
        previous = marker + (":" if end == ":" else "")
    return marks


def _measures(prose: SpokenText) -> set[str]:
    words = len(prose.words)
    sentence_count = sum(len(line.sentences) for line in prose.lines)
    scales: list[tuple[str, float, tuple[float, ...]]] = [
        ("length:words", words, _LENGTHS),
        ("pace:sentence", words / sentence_count, _SENTENCE_LENGTHS),
        ("pace:line", words / len(prose.lines), _LINE_LENGTHS),
        ("pace:letters", sum(map(len, prose.words)) / words, _WORD_LENGTHS),
    ]
    return {f"{name} over {cut}" for name, value, cuts in scales for cut in cuts if value > cut}
