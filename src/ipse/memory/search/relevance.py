"""Whether a match is relevant to a query at all, whatever its rank."""

import math

import numpy as np

from ipse.memory.search.entry import Mask
from ipse.memory.search.matcher import Match
from ipse.memory.search.query import Query

# A question about oneself probably has its answer in memory; one about the world probably has not.
_PERSONAL_COSINE = 0.18
_GENERAL_COSINE = 0.3
_COVERAGE = 0.5
_CHANCE_SPREAD = 0.05
_PART_OF_BEST = 0.6


def relevant(query: Query, match: Match, background: float, memories: int, trivial: Mask) -> Mask:
    """Which rows are relevant. Trivial rows do not raise the threshold, as questions look alike."""
    if query.is_small_talk:
        return np.zeros(len(match.cosines), np.bool_)
    # The best of many unrelated memories scores more than the best of a few.
    chance = background + _CHANCE_SPREAD * math.sqrt(2 * math.log(memories))
    bar = max(
        _PERSONAL_COSINE if query.is_personal else _GENERAL_COSINE,
        chance,
        _PART_OF_BEST * float(match.cosines[~trivial].max(initial=0)),
    )
    return (match.cosines >= bar) | (match.covered >= _COVERAGE)
