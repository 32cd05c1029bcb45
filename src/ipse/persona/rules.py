"""Find the hard rules in free text."""

import hashlib
import re
from collections.abc import Iterator

from ipse.persona import cues
from ipse.persona.blocks import Block, labelled, masked
from ipse.persona.state import HardRule
from ipse.text.sentences import sentences, shortened

_LONGEST_RULE = 600
# Past this, a sentence in running text is an order together with its reasons.
_PLAIN_SENTENCE = 160

_UNMARKED_START = r" (?=(?-i:Never|Always|Don['’]t|Do not) [a-z])"
_CLAUSE_START = re.compile(
    rf"^\W{{0,8}}|[:;,：；，—–(] ?| - |\b(?:and|but|so|please) |{_UNMARKED_START}", re.I
)
_LIMIT = cues.cue(r"if|unless|except\w{0,3}|only|until")
_ASIDE = re.compile(r"; | [—–] ")
_PLAIN_NEGATION = cues.cue(r"not|never|avoids?|\w{1,6}n't")


def hard_rule(text: str) -> HardRule:
    """A rule whose id survives moving it, and changes to its case or punctuation."""
    words = " ".join(re.findall(r"[^\s.,;:!*_`\"'’“”。，！]+", text.casefold()))
    category = next((name for name, cue in cues.CATEGORIES.items() if cue.search(text)), None)
    return HardRule(hashlib.sha256(words.encode()).hexdigest()[:8], text, category or "behaviour")


def prohibits(title: str) -> bool:
    """Whether what is listed under this title is what not to do."""
    title = masked(title)
    if cues.TWO_SIDED_HEADING.search(title) or not (
        match := cues.PROHIBITING_HEADING.search(title)
    ):
        return False
    # "Never guess" heads advice on how to comply, and "Never:" the things not to do.
    rest = title[match.end() :].split("(")[0]
    is_order = match.start() < 4 and cues.ORDER.fullmatch(match[0]) and re.search(r"\w", rest)
    return not is_order or bool(
        re.search(r"\b(?:do|these|this|following|ever|list|say|use|under)\b", rest, re.I)
    )


def find_rules(block: Block) -> list[str]:
    """The rules in a block, each worded so that it is still right when quoted alone."""
    if block.is_example or block.kind == "code" or not block.text:
        return []
    if block.kind == "heading":
        is_order = cues.ORDER.match(block.text) and len(block.text.split()) > 2
        return [block.text] if is_order and not prohibits(block.text) else []
    if block.text.endswith((":", "：")):
        return list(_orders(" ".join(sentences(block.text)[:-1])))
    if columns := [(title, cell) for title, cell in block.cells if cell and prohibits(title)]:
        return [_negated(title, cell) for title, cell in columns]
    if block.crossed_out:
        return [_negated("Never", block.crossed_out)]
    if (block.kind != "paragraph" or block.is_bold) and (title := _prohibition_over(block)):
        # Words between the title and the item may be what is forbidden, and the item advice on it.
        between = f"{block.lead}: " if block.lead not in ("", title) else ""
        return [_negated(title, _without_explanations(block.text), between)]
    label, rest = labelled(block)
    if rest and prohibits(label):
        return [_without_explanations(block.text)]
    return _by_wording(block)


def _prohibition_over(block: Block) -> str:
    if block.text.startswith(("✅", "✓", "✔")):
        return ""
    for title in (block.lead, *reversed(block.subheadings)):
        if prohibits(title):
            return title
        if cues.RULE_HEADING.search(title) or re.search(r"\b(?:do|instead)\b|✅", title, re.I):
            break
    return ""


def _by_wording(block: Block) -> list[str]:
    titles = (*block.subheadings, block.lead)
    among_rules = any(
        cues.RULE_HEADING.search(title) or cues.TWO_SIDED_HEADING.search(title) or prohibits(title)
        for title in titles
        if len(title) < 60
    )
    is_leave = cues.PERMITTING_HEADING.fullmatch(block.topic)
    is_listed = (block.kind != "paragraph" or block.is_bold) and not is_leave
    if is_listed and (among_rules or _is_order(block.lead)) and not _describes(block.text):
        found = [_without_explanations(block.text)]
    else:
        guided = block.kind == "item" and any(map(cues.GUIDELINE_HEADING.search, titles))
        on_voice = any(map(cues.VOICE_HEADING.search, (*block.headings[-2:], block.lead)))
        bare_bans = on_voice or block.is_bold or len(block.headings) < 2 or len(block.text) < 60
        found = list(_orders(block.text, leniently=among_rules or guided, bare_bans=bare_bans))
    is_title = cues.RULE_HEADING.search(block.lead) and not cues.OBLIGATION.search(block.lead)
    if block.lead and (not is_title or "first" in block.lead or "primero" in block.lead):
        return [f"{block.lead}: {rule}" for rule in found]
    return found


def _describes(text: str) -> bool:
    bare = masked(text)
    return not _is_order(text) and bool(
        cues.DESCRIPTION.match(bare) or (bare.startswith("□") and not text.startswith("`"))
    )


def _is_order(sentence: str) -> bool:
    bare = masked(sentence)
    if bare.endswith(("?", "？")):
        return False
    if cues.BINDING.search(bare) or cues.DIRECTIVE.match(bare):
        return True
    return any(cues.ORDER.match(bare, start.end()) for start in _CLAUSE_START.finditer(bare))


def _orders(text: str, *, leniently: bool = False, bare_bans: bool = False) -> Iterator[str]:
    previous = ""
    for sentence in sentences(text):
        bare = masked(sentence)
        hinted = leniently and (cues.NEGATION.search(bare) or cues.OBLIGATION.search(bare))
        banned = bare_bans and cues.BARE_BAN.match(bare) and not bare.endswith("?")
        if len(sentence) > 2 * _LONGEST_RULE:
            yield from _buried_orders(sentence)
        elif _is_order(sentence) or banned or (hinted and not _describes(sentence)):
            # "Never." and "Never do that." mean nothing without the sentence before.
            leans_back = re.fullmatch(r"[A-zÀ-ÿ]+\W*|.{0,20}\b(?:it|that|this|them)\W*", sentence)
            yield f"{previous} {sentence}".strip() if leans_back else _without_reasons(sentence)
            previous = ""
        else:
            previous = sentence[-_LONGEST_RULE:]


def _buried_orders(run_on: str) -> Iterator[str]:
    """The orders in unpunctuated text, found by their opening words."""
    for part in re.split(f"{_UNMARKED_START}|[;；] ?", run_on):
        opening = shortened(part, _PLAIN_SENTENCE)
        if _is_order(opening):
            yield shortened(part, _LONGEST_RULE)


def _without_reasons(sentence: str) -> str:
    """A long order without the closing asides that neither order nor limit anything."""
    if len(sentence) <= _PLAIN_SENTENCE:
        return sentence
    for aside in _ASIDE.finditer(masked(sentence)):
        order, rest = sentence[: aside.start()], sentence[aside.end() :]
        is_closed = order.count("(") == order.count(")") and "—" not in rest
        explains = cues.REASON.match(rest) and not (_LIMIT.search(rest) or _is_order(rest))
        if is_closed and explains and _is_order(order):
            return order
    return sentence


def _without_explanations(text: str) -> str:
    """A long item without its explanations, since rules are never cut from a request."""
    if len(text) <= _LONGEST_RULE:
        return text
    first, *rest = sentences(text)
    return " ".join([first, *filter(_is_order, rest)])


def _negated(title: str, text: str, between: str = "") -> str:
    if cues.OWN_POLARITY.match(text):
        return text
    title, text = re.sub(r"^[\W\d]+", "", title), between + text
    if _PLAIN_NEGATION.search(title):
        return f"{title}: {text}"
    return f"Never ({title}): {text}" if title else f"Never: {text}"
