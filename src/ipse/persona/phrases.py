"""Find a persona's forbidden phrases and signature phrases."""

import re
from collections.abc import Iterator

from ipse.persona import cues
from ipse.persona.blocks import QUOTATION, Block, labelled, masked
from ipse.persona.rules import prohibits
from ipse.text.sentences import sentences

_CLAUSE_END = re.compile(r"[;；—–→，□]| - |\b(?:but|instead|rather)\b", re.I)
_UNQUOTED_BAN = re.compile(r"(?i:never|don['’]t|do not) (?:say|(?:open|start|begin) with) (.*)")
_NAMES_A_KIND = re.compile(r"[\w -]{1,40}s ?(?:[:(]|like|such as) ?")
_SLOT = re.compile(r"[\[\]<>{}`]|\b[XYZ]\b|\w(?:\.\.\.|…) ?\w")


def forbidden_phrases(block: Block) -> Iterator[str]:
    """The phrases that a block bans outright. Listing one wrongly would raise false alarms."""
    if block.kind in ("code", "heading") or block.is_example:
        return
    if any(map(cues.SCOPE.match, (block.lead, *block.headings[-1:]))):
        return
    for title, text in _titled(block):
        listed = prohibits(title)
        if listed and cues.SPEECH.search(title) and not QUOTATION.search(text):
            yield from _unquoted(text, title)
        for sentence in sentences(text):
            if cues.SCOPE.match(sentence):
                continue
            yield from _capitalised(sentence)
            for before, quotations, after in _runs(sentence):
                if _bans(before, quotations[0], after, listed=listed):
                    yield from filter(_is_literal, map(_trimmed, quotations))


def signature_phrases(block: Block) -> Iterator[str]:
    if block.kind in ("code", "heading"):
        return
    for sentence in sentences(block.text):
        for before, quotations, _ in _runs(sentence):
            context = before if re.search(r"\w", before) else block.topic
            if cues.SIGNATURE.search(context) and not cues.NEGATION.search(context):
                yield from filter(_is_literal, map(_trimmed, quotations))


def _titled(block: Block) -> list[tuple[str, str]]:
    if any(prohibits(title) for title, _ in block.cells):
        return list(block.cells)
    if block.crossed_out:
        return [("Never", block.crossed_out)]
    label, rest = labelled(block)
    if prohibits(label):
        return [(label, rest)]
    return [
        (block.topic, block.cells[0][1] if block.cells and prohibits(block.topic) else block.text)
    ]


def _runs(sentence: str) -> Iterator[tuple[str, list[str], str]]:
    """Each series of quotations, with the words just before and after it."""
    runs: list[list[re.Match[str]]] = []
    for match in QUOTATION.finditer(sentence):
        if runs and _only_joins(sentence[runs[-1][-1].end() : match.start()]):
            runs[-1].append(match)
        else:
            runs.append([match])
    bare = masked(sentence)
    for run in runs:
        start, end = run[0].start(), run[-1].end()
        quotations = [match[0][1:-1].strip() for match in run]
        yield bare[max(0, start - 100) : start], quotations, bare[end : end + 40]


def _only_joins(text: str) -> bool:
    return not re.search(r"[\w→=>—]", cues.JOINER.sub("", text))


def _bans(before: str, first: str, after: str, *, listed: bool) -> bool:
    clause = _CLAUSE_END.split(before.rstrip("—– "))[-1]
    following = re.split(r"[,.;—–(]| - ", after)[0].strip()
    if cues.SCOPE.match(following) or cues.CONDITION.search(following):
        return False
    if cues.CONDITION.search(cues.BAN.sub("", clause)):
        return False
    if cues.BAN_AFTER.match(after):
        return True
    bans = list(cues.BAN.finditer(clause))
    if not bans:
        return listed and clause == before and (_only_joins(clause) or _ends_on_speech(clause))
    between = clause[bans[-1].end() :]
    if _ends_on_speech(between) or (_only_joins(between) and cues.SPEECH.search(clause)):
        return not re.search(r"\b(?:afraid|hesitate|forget|shy|fail)\b", between)
    if bans[-1][0].lower() in ("avoid", "no", "skip") and _NAMES_A_KIND.fullmatch(between):
        return not following.strip(")")
    # With no verb of speaking, quotation marks may be irony (Don't "improve" the code), or set a
    # wrong wording against the right one for some task (give its name, never "my server").
    is_only_bans = cues.BAN.match(before.rpartition(": ")[2].lstrip())
    is_utterance = (
        first[:1].isupper() or not first[-1:].isalnum() or (" " in first and is_only_bans)
    )
    is_contrast = bans[-1][0].lower() in ("not", "不", "не", "pas", "non")
    return _only_joins(between) and bool(is_utterance) and not is_contrast


def _ends_on_speech(text: str) -> bool:
    verbs = list(cues.SPEECH.finditer(text))
    if not verbs or len(text[: verbs[0].start()].split()) > 4:
        return False
    rest = text[verbs[-1].end() :]
    if re.match(r"[^,.]{0,40}(?:\blike|such as|e\.g\.,?|[(:：]) ?$", rest):
        return "," not in text[: verbs[-1].start()]
    return _only_joins(rest) and "," not in text


def _capitalised(sentence: str) -> list[str]:
    """Phrases marked by capitals: Never open with Sure, Of course, or Gladly."""
    match = _UNQUOTED_BAN.fullmatch(sentence)
    phrases = re.split(r", (?:or )?| or ", match[1].rstrip(".")) if match else []
    if len(phrases) < 2 or not all(phrase[:1].isupper() for phrase in phrases):
        return []
    return list(filter(_is_literal, phrases))


def _unquoted(text: str, title: str) -> list[str]:
    """The entries of a list of banned words, unless they read as descriptions."""
    if (
        cues.NEGATION.match(text)
        or cues.CONDITION.search(text)
        or not re.search(r"say|word|phrase|wörter|слова|词|語|表現|표현", title, re.I)
    ):
        return []
    text = re.sub(r" ?[(（][^()（）]{0,80}[)）]", "", text)
    words = [word.strip(" .。`") for word in re.split(r"[,、，]", text)]
    is_list = len(words) > 1 or " " not in words[0]
    return (
        [w for w in words if _is_literal(w)]
        if is_list and all(len(w.split()) <= 3 for w in words)
        else []
    )


def _trimmed(quotation: str) -> str:
    return quotation.strip(" ,，….")


def _is_literal(phrase: str) -> bool:
    return (
        0 < len(phrase) <= 80
        and not _SLOT.search(phrase)
        and (len(phrase) > 2 or not phrase.isascii())
    )
