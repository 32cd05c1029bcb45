"""One clause for each thing in a list of likes, so that one can change and the others stand."""

import re

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.clauses import Clause
from ipse.memory.cognition.normal_form import plain

_MAX_ITEMS = 6
_LIKING = re.compile(
    r"((?:i|we) (?:(?:really|also|just|absolutely) )?(?:love|like|enjoy|adore|hate|dislike"
    r"|can['’]?t stand)|i(?:['’]?m| am) (?:really )?into) ([\w ,-]+?)[.!]*",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r",? and |, ")
_ONE_THING = re.compile(
    r"\b(?:fish and chips|mac\w* and cheese|rock and roll|salt and \w+|gin and tonic|rum and \w+"
    r"|drum and bass|rhythm and blues|black and white|sweet and sour|\w+ and (?:butter|jelly|gravy"
    r"|cream|crafts|dragons|field|tonic|mash)|\w and \w)\b"
    r"|(?-i:[A-Z]\w+ and [A-Z])",
    re.IGNORECASE,
)


def each_liked(clause: Clause) -> list[Clause]:
    """The clause itself, unless it is plainly a list."""
    match = _LIKING.fullmatch(clause.text)
    if not match or " and " not in match[2]:
        return [clause]
    items = _BETWEEN.split(match[2])
    # In "red and white wine" the last word belongs to both.
    longest = 1 if len(items) == 2 else 2
    simple = all(
        0 < len(item.split()) <= longest
        and clause.source.count(item) == 1
        and lex.FUNCTION_WORDS.isdisjoint(plain(item).split())
        for item in items
    )
    if not simple or len(items) > _MAX_ITEMS or _ONE_THING.search(match[2]):
        return [clause]
    # Each has only its own item as its source, or the others would keep one that is forgotten.
    return [Clause(item, f"{match[1]} {item}", plain(f"{match[1]} {item}")) for item in items]
