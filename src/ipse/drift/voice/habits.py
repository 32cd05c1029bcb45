"""Habits that a reader would notice and could name, and how to say that one has slipped."""

import math
import re
from dataclasses import dataclass

from ipse.drift.voice.marks import EMOJI
from ipse.drift.voice.prose import SpokenText
from ipse.drift.voice.words import FIRST_PERSON


@dataclass(frozen=True)
class Slip:
    """What differs from the voice, and an instruction that would put it right."""

    what: str
    fix: str


@dataclass(frozen=True)
class Habit:
    spread: float  # how much it varies within a voice, before any sample is seen
    groups: tuple[str, ...]  # excusing any of these leaves it out
    more: Slip | None  # "{n}" is the voice's usual count; None if that way is no slip
    less: Slip | None
    noise: float = 0  # the chance variation in a reply of one word


HABITS = {
    "length": Habit(
        0.7,
        ("length", "language"),  # Languages need different numbers of words.
        Slip("replies have become much longer", "Keep to about {n}."),
        Slip("replies have become much shorter", "Answer more fully, in about {n}."),
    ),
    "sentence length": Habit(
        0.4,
        ("layout", "length", "language"),
        Slip("sentences have become much longer", "Keep sentences to about {n}."),
        Slip("sentences have become clipped", "Write full sentences of about {n}."),
        noise=1,
    ),
    "word length": Habit(
        0.1,
        ("language",),
        Slip("the wording has become more formal", "Use short, everyday words."),
        Slip("the wording has become plainer", "Use your usual, more formal wording."),
        noise=0.5,
    ),
    "lists": Habit(
        0.5,
        ("layout",),
        Slip("lists and headings appeared", "Write plain sentences, with no lists or headings."),
        Slip("lists and headings are gone", "Lay the answer out with lists, as you usually do."),
    ),
    "bold": Habit(
        0.5,
        ("layout",),
        Slip("bold text appeared", "Use no bold text."),
        Slip("bold text is gone", "Put key points in bold."),
    ),
    "actions": Habit(
        0.5,
        ("layout",),
        Slip("actions in asterisks appeared", "Leave out actions in asterisks."),
        Slip("actions in asterisks are gone", "Show what you do *in asterisks*."),
    ),
    "emoji": Habit(
        0.5,
        ("emoji",),
        Slip("emoji appeared", "Use no emoji."),
        Slip("emoji are gone", "Use emoji as you usually do."),
    ),
    "lower case": Habit(
        0.4,
        ("case",),
        Slip("sentences now start in lower case", "Start sentences with a capital."),
        Slip("sentences now start with capitals", "Write in lower case."),
    ),
    "capitals": Habit(
        0.4,
        ("case",),
        Slip("replies are in capitals", "Do not write in capitals."),
        Slip("replies are no longer in capitals", "Write in capitals."),
    ),
    "exclamations": Habit(
        0.3,
        (),
        Slip("exclamation marks appeared", "Stay calm, with no exclamation marks."),
        Slip("exclamation marks are gone", "Be as lively as usual, with exclamation marks."),
        noise=0.7,
    ),
    "questions": Habit(
        0.7,
        ("length",),
        Slip("replies now end with a question", "Do not end with a question."),
        Slip("replies no longer end with a question", "End with a question."),
    ),
    "contractions": Habit(
        0.5,
        ("language",),
        Slip("contractions appeared", "Write words out in full, with no contractions."),
        Slip("contractions are gone", "Use contractions, such as I'm and don't."),
    ),
    "first person": Habit(
        0.6,
        ("language",),
        None,
        Slip("replies no longer speak in the first person", "Speak as yourself, and say I."),
        noise=1.5,
    ),
    "stock phrases": Habit(
        0.5,
        (),
        Slip("stock assistant phrases appeared", "Leave out stock openings and offers of help."),
        None,
    ),
    "language": Habit(
        0.5,
        ("language",),
        Slip("the language has changed", "Go back to the language that you usually speak."),
        None,
    ),
}

_ACTION = re.compile(r"(?<![*\w])\*[^\W\d][^*]{1,200}\*(?![*\w])")
_CONTRACTED = re.compile(r"n't\b|'(?:m|re|ve|ll)\b|\b(?:it|that|there|here)'s\b")
_IN_FULL = re.compile(
    r"\b(?:(?:do|does|did|is|are|was|will|would) not|cannot|i am|(?:i|you|we) will"
    r"|(?:it|that|there) is|(?:you|we|they) are)\b"
)
_STOCK = re.compile(
    r"^(?:certainly|of course|absolutely|sure)!|\b(?:as an ai|language model|great question"
    r"|hope (?:this|that) helps|let me know if|feel free to|(?:happy|glad) to (?:help|assist)"
    r"|how (?:can|may) i (?:help|assist)|i apologize for|important to note)\b"
)


def measure_habits(prose: SpokenText) -> dict[str, float]:
    """Each habit that the reply has occasion to show, but for language. Lengths are logarithms."""
    text = "\n".join(line.text for line in prose.lines)
    signs = [sign for line in prose.lines for _, sign in line.tokens if sign]
    spoken = [sentence for line in prose.lines for sentence in line.sentences]
    words = len(prose.words)
    values = {
        "length": math.log(words),
        "sentence length": math.log(words / len(spoken)),
        "word length": math.log(sum(map(len, prose.words)) / words),
        "lists": sum(line.marker not in ("", ">") for line in prose.lines) >= 2,
        "bold": "**" in signs,
        "actions": bool(_ACTION.search(text)),
        "emoji": bool(EMOJI.search(text)),
        "exclamations": min(1, (signs.count("!") + signs.count("！")) / len(spoken)),
        "questions": not set("?？؟").isdisjoint(prose.lines[-1].text[-4:]),
    }
    if cased := [first[0] for first, *_ in spoken if first.lower() != first.upper()]:
        values["lower case"] = sum(map(str.islower, cased)) / len(cased)
        values["capitals"] = text.isupper()
    if prose.english:
        plain = text.lower().replace("’", "'")
        values["first person"] = not FIRST_PERSON.isdisjoint(prose.words)
        values["stock phrases"] = bool(_STOCK.search(plain))
        short, full = len(_CONTRACTED.findall(plain)), len(_IN_FULL.findall(plain))
        if short + full >= 2:
            values["contractions"] = short / (short + full)
    return values


def describe(name: str, score: float, usual: float, unit: str) -> Slip | None:
    """The slip for a habit that is `score` deviations from its `usual` value."""
    slip = HABITS[name].more if score > 0 else HABITS[name].less
    if slip is None:
        return None
    count = math.exp(usual)
    about = round(count) if count < 20 else int(round(count, -1))
    return Slip(slip.what, slip.fix.format(n=f"{about} {unit}"))
