"""The language side of memory: what an exchange teaches, and how facts bear on each other."""

from ipse.memory.cognition.clause_facts import read_note
from ipse.memory.cognition.demands import overrides_rule, revoked
from ipse.memory.cognition.engine import reread
from ipse.memory.cognition.extraction import extract
from ipse.memory.cognition.fact import Extraction, Fact, Kind, Relation
from ipse.memory.cognition.pasted import own_words
from ipse.memory.cognition.relations import relate
from ipse.memory.cognition.remarks import read_remark
from ipse.memory.cognition.significance import Temper

__all__ = [
    "Extraction",
    "Fact",
    "Kind",
    "Relation",
    "Temper",
    "extract",
    "overrides_rule",
    "own_words",
    "read_note",
    "read_remark",
    "relate",
    "reread",
    "revoked",
]
