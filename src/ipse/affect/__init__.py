"""Feelings and bonds."""

from ipse.affect.appraisal import Appraisal, Emotion, is_felt
from ipse.affect.appraiser import appraise, appraise_words
from ipse.affect.arc_question import asks_about_feelings
from ipse.affect.moments import Moment, arc, describe_arc
from ipse.affect.relationship import BondState, Mood, after_exchange, guidance, rested
from ipse.affect.skills import skill_level
from ipse.affect.sought_feeling import feeling_sought

__all__ = [
    "Appraisal",
    "BondState",
    "Emotion",
    "Moment",
    "Mood",
    "after_exchange",
    "appraise",
    "appraise_words",
    "arc",
    "asks_about_feelings",
    "describe_arc",
    "feeling_sought",
    "guidance",
    "is_felt",
    "rested",
    "skill_level",
]
