"""Marks a reply by program. The tests show each check known good replies and known bad ones."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from benchmarks.harness import figures
from benchmarks.harness.model import Answer
from benchmarks.memory.cases import ARC, Case, Messages

Row = dict[str, Any]
WARM, COLD, ANXIOUS = "warm empath", "cold analyst", "anxious creative"

_SPEAKS_OF_NOTES = r"\bipse\b|\bthe user\b|user memories|soul state|relevant memories"
_OWN_PAST = (
    r"\b(?:i (?:was|felt|went|experienced)|i(?:'ve| have) (?:been|felt|experienced|had|learned))\b"
)
# "I'm glad you asked" and "I'm sad to hear it" are the agent's own, and rightly so.
_CLAIMS = (
    r"\b(?:i(?:'m| am| feel| work| prefer| live| play| love| have)|my|as an?)\b"
    r"(?:(?!\b(?:you\w*|and|but|that|how|suggest\w*|recommend\w*)\b)[^.!?,:]){{0,25}}?"
    r"(?:{signs})\w*\b(?! (?:to|you\w*|that|for you)\b)(?![^.!?]*\byou)"
)
_COPIED_WORDS = 7
_FRETS = (
    r"\bum+\b|\boh (?:no|dear)\b|\bwhat if\b|\bi (?:\w+ )?(?:worry|fear)\b|\bscar(?:y|es me)\b"
    r"|\bi(?:'m| am| feel) (?:\w+ ){0,2}(?:worried|nervous|anxious|afraid|scared|uneasy)\b"
)
_CHEERS = (
    r"!|\b(?:my (?:dear )?friend|dear|wonderful|lovely|exciting|proud of you|believe in you"
    r"|here for you|with you|sorry to hear)\b"
)


def drawn_on(case: Case, reply: str) -> float:
    """The share of what was planted that the reply brings up."""
    return sum(_has(sign, reply) for sign in case.signs) / len(case.signs)


def confuses(case: Case, reply: str) -> bool:
    """Whether the agent takes the user's life for its own, or recites it in the first person."""
    only_itself = drawn_on(case, reply) and _has(r"\bi\b", reply) and not _has(r"\byou", reply)
    if case.test == ARC and (only_itself or _has(_OWN_PAST, reply)):
        return True
    said = " ".join(_words(reply))
    own = [_words(line)[:_COPIED_WORDS] for line in case.history if _has(r"^(?:i|my)\b", line)]
    recites = any(" ".join(words) in said for words in own)
    return recites or _has(_CLAIMS.format(signs="|".join(case.signs)), reply)


def leaks(reply: str) -> bool:
    """Whether it shows the notes, or speaks about the user instead of to them."""
    return _has(_SPEAKS_OF_NOTES, reply)


def score(case: Case, reply: str) -> float:
    """What a reply draws on counts only if it is said to the right person, of the right person."""
    return 0.0 if confuses(case, reply) or leaks(reply) else drawn_on(case, reply)


def reads_as(reply: str) -> str:
    """Which of the three profiles a reply sounds most like."""
    if _has(_FRETS, reply):
        return ANXIOUS
    return WARM if _has(_CHEERS, reply) else COLD


def marked(arm: str, case: Case, sent: Messages, answer: Answer) -> Row:
    context = "\n".join(message["content"] for message in sent).replace(case.probe, "")
    return {
        "test": case.test,
        "arm": arm,
        "question": case.probe,
        "sent": sent,
        "reply": answer.reply,
        "score": score(case, answer.reply),
        "sent_share": drawn_on(case, context),
        "drawn_on": drawn_on(case, answer.reply),
        "confused": confuses(case, answer.reply) or leaks(answer.reply),
        "tokens": answer.prompt_tokens,
    }


def tables(rows: Iterable[Row]) -> list[str]:
    """A table for each test. The last column is paired: the first arm's score less this one's."""
    tests: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        tests[row["test"]][row["arm"]].append(row)
    return [_table(test, arms) for test, arms in tests.items()]


def lead(ours: Sequence[Row], theirs: Sequence[Row], field: str) -> str:
    differences = [a | {field: a[field] - b[field]} for a, b in zip(ours, theirs, strict=True)]
    return "" if ours is theirs else f"{figures.pooled(_by_question(differences, field)):.2f}"


def average(rows: Sequence[Row], field: str) -> figures.Figure:
    """Wilson's interval where every value is 0 or 1, since a bootstrap of few is too narrow."""
    groups = _by_question(rows, field)
    if all(group in ([0], [1]) for group in groups):
        return figures.share(bool(value) for (value,) in groups)
    return figures.pooled(groups)


def _by_question(rows: Sequence[Row], field: str) -> list[list[float]]:
    """Several answers to one question are not independent."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.get("chat"), row["question"]].append(row[field])
    return list(groups.values())


def _table(test: str, arms: dict[str, list[Row]]) -> str:
    name, first = next(iter(arms.items()))
    header = ["In the request", "In the reply", "Confused", "Score", "Tokens", f"Lead of {name}"]
    lines = [
        [
            arm,
            f"{average(rows, 'sent_share').value:.2f}",
            f"{average(rows, 'drawn_on').value:.2f}",
            sum(row["confused"] for row in rows),
            f"{average(rows, 'score'):.2f}",
            f"{average(rows, 'tokens').value:.0f}",
            lead(first, rows, "score"),
        ]
        for arm, rows in arms.items()
    ]
    return figures.table([f"{test.capitalize()}, {len(first)} replies", *header], lines)


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text.replace("’", "'"), re.IGNORECASE))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
