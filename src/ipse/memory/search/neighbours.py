"""Scores that a row gains from the matching turns next to it in its conversation."""

import numpy as np

from ipse.memory.search import entry
from ipse.memory.search.entry import Floats, Mask, Rows
from ipse.memory.search.matcher import Match
from ipse.memory.search.table import EntryTable

# The part of a neighbour's match that a turn may borrow, by the neighbour's place.
_NEIGHBOURS = {-2: 0.4, -1: 0.5, 1: 0.3, 2: 0.2}
_ANSWER = 0.9
_MONOLOGUE = 0.5
_ANCHORS = 30
_SITTING_SECONDS = 1800


def around(table: EntryTable, rows: Rows) -> dict[int, Rows]:
    """For each place in _NEIGHBOURS, the row that stands there, or 0."""
    found = {}
    for link, direction in (("previous", -1), ("next", 1)):
        here = rows
        for distance in (1, 2):
            there = table[link][here]
            here = there * (abs(table["at"][there] - table["at"][here]) <= _SITTING_SECONDS)
            found[direction * distance] = here
    return found


class CandidateTurns:
    """The candidate rows as turns of a conversation."""

    def __init__(self, table: EntryTable, rows: Rows) -> None:
        self._at, self._thread = table["at"][rows], table["thread"][rows]
        near = around(table, rows)
        self._places = {
            place: np.minimum(rows.searchsorted(there), len(rows) - 1)
            for place, there in near.items()
        }
        self._present = {place: rows[self._places[place]] == near[place] for place in near}
        speakers = table["speaker"]
        other = {
            place: (speakers[near[place]] != speakers[rows])
            & (speakers[near[place]] * speakers[rows] > 0)
            for place in (-1, 1)
        }
        self.in_dialogue: Mask = other[-1] | other[1]
        self._is_answer = other[-1] & (table["cues"][near[-1]] & entry.ASKS > 0)

    def borrowed(self, match: Match) -> Floats:
        """What neighbours add. Each keyword counts once, from wherever it is strongest, so a turn
        gains only what it lacks, and never as much as the turn that it borrows from."""
        strongest = match.parts
        for place, weight in _NEIGHBOURS.items():
            share = np.where(self.in_dialogue, weight, _MONOLOGUE * weight)
            if place == -1:
                share[self._is_answer] = _ANSWER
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
