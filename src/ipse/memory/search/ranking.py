"""From a match to a rank: the turns around a memory, who said it, when, and how much it matters.

The weights are round numbers chosen for what each signal means; none was fitted.
"""

import numpy as np

from ipse.memory.search import entry, relevance
from ipse.memory.search.entry import Floats, Hit, Mask, Rows
from ipse.memory.search.matching import Match, Matcher, best_of
from ipse.memory.search.query import Query
from ipse.memory.search.table import Table
from ipse.memory.search.words import terms
from ipse.memory.tiers import DAY, SHORT_TERM

# The part of a neighbour's match that a turn may borrow, by the neighbour's place.
NEIGHBOURS = {-2: 0.4, -1: 0.5, 1: 0.3, 2: 0.2}
ANSWER = 0.9
MONOLOGUE = 0.5
SITTING = 0.3
# Not a fraction of the best match, so that it decides only where the words find little.
FEELING = 0.5
# These are fractions of the best match, so they weigh the same for any query.
SPEAKER = 0.3
DATE = 0.5
SAYS_WHEN = 0.2
THIN = 0.2
ABOUT_LISTENER = 0.1
SIGNIFICANCE = 0.15
TRIVIAL = 0.5
RECENCY = 0.05
BOND = 0.05

_SEEDS = 100
_ANCHORS = 30
_SITTING_SECONDS = 1800
_FULL_LENGTH = 30
_HALF_LIFE = 30 * DAY
_WEAKEST_BEST = 0.2
_FOUND_BY_FEELING = 0.7
# A change is taken to be about an earlier memory from this cosine on.
_SAME_MATTER = 0.45
_OUTDATABLE = 10
_AHEAD = 0.01


def rank(
    table: Table, query: Query, matcher: Matcher, allowed: Mask, limit: int, now: float
) -> list[Hit]:
    named = _named(table, query)
    dated = _dated(table, query, now)
    bonus = np.float32(SPEAKER) * named + DATE * dated
    felt = _felt(table, query)
    rows = _candidates(
        table, matcher, allowed, limit, bonus + FEELING * felt if query.feeling else bonus
    )
    if not len(rows):
        return []
    match = matcher.match(rows)
    turns = _Turns(table, rows)
    reasons = {
        "keywords": match.parts[:-1].sum(axis=0),
        "meaning": match.parts[-1],
        "neighbours": turns.borrowed(match),
        "conversation": SITTING * turns.best_in_sitting(match.total),
    }
    matched = sum(reasons.values(), np.zeros(len(rows)))
    best = max(float(matched.max()), _WEAKEST_BEST)
    priors = {"speaker": SPEAKER * named[rows], "date": DATE * dated[rows]}
    priors |= _standing(table, rows, query, turns.in_dialogue, now)
    trivial = _trivial(table, rows) & (not query.is_about_talk)
    priors["trivial"] = -TRIVIAL * trivial
    reasons |= {name: best * values for name, values in priors.items()}
    reasons["feeling"] = FEELING * felt[rows]
    scores = sum(reasons.values(), np.zeros(len(rows)))

    in_period = dated[rows] >= 1
    relevant = relevance.relevant(query, match, matcher.background, len(table.row_of), trivial)
    relevant |= felt[rows] & (scores >= _FOUND_BY_FEELING * scores.max())
    relevant |= turns.answers(relevant) | (in_period & (query.looks_back and not query.has_topic))
    found = match.found | turns.answers(match.found) | in_period | relevant | felt[rows]

    told = ~(trivial | turns.in_dialogue) & allowed[rows]
    reasons["update"] = np.zeros(len(rows))
    for old, new in _updates(table, rows, best_of(scores, found & told, _OUTDATABLE), told):
        reasons["update"][new] = max(reasons["update"][new], scores[old] - scores[new] + _AHEAD)
        found[new], relevant[new] = True, relevant[new] | relevant[old]
    scores = scores + reasons["update"]
    keys = table["key"][rows]
    order = np.lexsort((-keys, -scores))
    return [
        Hit(
            int(keys[i]),
            float(scores[i]),
            bool(relevant[i]),
            {name: float(values[i]) for name, values in reasons.items() if values[i]},
        )
        for i in order[(found & allowed[rows])[order]][:limit]
    ]


def _candidates(table: Table, matcher: Matcher, allowed: Mask, limit: int, bonus: Floats) -> Rows:
    """The best matches and the turns around them, ascending."""
    rows = matcher.shortlist(allowed, limit, bonus)
    match = matcher.match(rows)
    promise = match.total + bonus[rows] + SIGNIFICANCE * table["significance"][rows]
    seeds = rows[best_of(promise, match.found | (bonus[rows] > 0), max(_SEEDS, 2 * limit))]
    around = np.unique(np.concatenate([seeds, *_around(table, seeds).values()]))
    return around[around > 0]


def _around(table: Table, rows: Rows) -> dict[int, Rows]:
    """For each place in NEIGHBOURS, the row that stands there, or 0."""
    found = {}
    for link, direction in (("previous", -1), ("next", 1)):
        here = rows
        for distance in (1, 2):
            there = table[link][here]
            here = there * (abs(table["at"][there] - table["at"][here]) <= _SITTING_SECONDS)
            found[direction * distance] = here
    return found


class _Turns:
    """The candidate rows as turns of a conversation."""

    def __init__(self, table: Table, rows: Rows) -> None:
        self._at, self._thread = table["at"][rows], table["thread"][rows]
        around = _around(table, rows)
        self._places = {
            place: np.minimum(rows.searchsorted(there), len(rows) - 1)
            for place, there in around.items()
        }
        self._present = {place: rows[self._places[place]] == around[place] for place in around}
        speakers = table["speaker"]
        other = {
            place: (speakers[around[place]] != speakers[rows])
            & (speakers[around[place]] * speakers[rows] > 0)
            for place in (-1, 1)
        }
        self.in_dialogue: Mask = other[-1] | other[1]
        self._is_answer = other[-1] & (table["cues"][around[-1]] & entry.ASKS > 0)

    def borrowed(self, match: Match) -> Floats:
        """What neighbours add. Each keyword counts once, from wherever it is strongest, so a turn
        gains only what it lacks, and never as much as the turn that it borrows from."""
        strongest = match.parts
        for place, weight in NEIGHBOURS.items():
            share = np.where(self.in_dialogue, weight, MONOLOGUE * weight)
            if place == -1:
                share[self._is_answer] = ANSWER
            lent = match.parts[:, self._places[place]] * (share * self._present[place])
            strongest = np.maximum(strongest, lent)
        return np.asarray((strongest - match.parts).sum(axis=0))

    def best_in_sitting(self, totals: Floats) -> Floats:
        """For each row, the best match made in the same thread at about the same time."""
        anchors = np.argsort(-totals)[:_ANCHORS, None]
        close = abs(self._at[anchors] - self._at) <= _SITTING_SECONDS
        shared = totals[anchors] * (close & (self._thread[anchors] == self._thread))
        return np.asarray(np.maximum(shared.max(axis=0), totals))

    def answers(self, questions: Mask) -> Mask:
        return np.asarray(self._is_answer & self._present[-1] & questions[self._places[-1]])


def _updates(table: Table, rows: Rows, leaders: Rows, told: Mask) -> list[tuple[int, int]]:
    """Pairs of places in `rows`: a leader, and a later memory that says that its matter changed.

    Most changes are worded so that no grammar can be sure what they end, so both memories stand.
    """
    news = np.flatnonzero(told & (table["cues"][rows] & entry.CHANGES > 0))
    if not (table.vectors and len(news)):
        return []
    old, new = rows[leaders], rows[news]
    updates = table.vectors.between(old, new) >= _SAME_MATTER
    updates &= table["at"][old, None] < table["at"][new]
    updates &= table["speaker"][old, None] == table["speaker"][new]
    return [(leaders[line], news[column]) for line, column in np.argwhere(updates)]


def _trivial(table: Table, rows: Rows) -> Mask:
    """Questions, requests and passing remarks."""
    return np.asarray(table["significance"][rows] < SHORT_TERM)


def _felt(table: Table, query: Query) -> Mask:
    """Rows that were said with the feeling that the query asks for."""
    if not query.feeling:
        return np.zeros(table.size, np.bool_)
    said_so = table["cues"] & entry.feeling_cue(query.feeling) > 0
    return np.asarray(said_so & (table["significance"] >= SHORT_TERM))


def _named(table: Table, query: Query) -> Mask:
    """Rows said by someone whom the query names, or that have no speaker and mention them."""
    if not query.names:
        return np.zeros(table.size, np.bool_)
    named = table.said_by(query.names)
    for term in terms(" ".join(query.names)):
        rows = table.postings.rows(term, table["alive"])
        named[rows[table["speaker"][rows] == 0]] = True
    return named


def _dated(table: Table, query: Query, now: float) -> Floats:
    """1 for a row within a period that the query names, and less for one told soon after."""
    dated = np.zeros(table.size, np.float32)
    at, happened = table["at"], table["happened"]
    for start, end in query.periods:
        dated[(happened >= start) & (happened < end)] = 1
        # "What shall I cook tonight?" is not about whatever else was said today.
        if query.looks_back or end <= now:
            # The day before allows for time zones.
            rows = np.flatnonzero((at >= start - DAY) & (at < end + 14 * DAY))
            outside = np.maximum(at[rows] - end, 7 * (start - at[rows]))
            closeness = np.where(outside < 0, 1, 0.8 * (1 - outside / (14 * DAY)))
            dated[rows] = np.maximum(dated[rows], closeness)
    return dated


def _standing(
    table: Table, rows: Rows, query: Query, in_dialogue: Mask, now: float
) -> dict[str, Floats]:
    """What speaks for or against each row, whatever it matches."""
    cues = table["cues"][rows]
    chatter = THIN * np.maximum(1 - table["length"][rows] / _FULL_LENGTH, 0) + ABOUT_LISTENER * (
        cues & entry.ABOUT_LISTENER > 0
    )
    says_when = (cues & entry.DATED > 0) | ~np.isnan(table["happened"][rows])
    age = np.maximum(now - table["at"][rows], 0)
    return {
        "says when": SAYS_WHEN * query.asks_when * says_when,
        # A distilled fact is short by design; a short turn in a dialogue is usually filler.
        "small talk": -chatter * in_dialogue,
        "significance": SIGNIFICANCE * table["significance"][rows],
        "recency": RECENCY * _HALF_LIFE / (_HALF_LIFE + age),
        "bond": BOND * table["intimacy"][rows],
    }
