"""Sentences that are not facts about the speaker. One that tells something may still answer."""

from ipse.memory.cognition import languages
from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.clauses import COMMANDS, is_question, supposes
from ipse.memory.cognition.fact import Fact
from ipse.memory.cognition.normal_form import content, is_finite, mask_quotes, plain
from ipse.text.language import is_foreign

_TELLING, _TRIVIAL = 0.4, 0.1
_OBJECTS = lex.DETERMINERS | lex.words("me us it them everything")


def read_remark(text: str) -> Fact:
    return Fact(text, text, significance=_TELLING if tells(text) else _TRIVIAL)


def tells(text: str) -> bool:
    """False for a question, a request, a supposition, and a comment such as "that's odd"."""
    said = plain(mask_quotes(text))
    if is_foreign(text):
        return not languages.asks(text.lower())
    comments = said.startswith(("it ", "that ", "this is ")) and len(content(said)) < 4
    return not (is_request(text) or supposes(said) or comments or len(content(said)) < 2)


def is_request(text: str) -> bool:
    """A verb that no list holds is known by its object: "Tighten this paragraph"."""
    said = plain(mask_quotes(text))
    first, second, *_ = [*said.split(), "", ""]
    orders = second in _OBJECTS and first not in lex.FUNCTION_WORDS and not is_finite(first)
    return is_question(text, said) or first in COMMANDS or (orders and not first.endswith("ing"))
