"""Infer the agent's voice, humour, traits, values and sample replies from its text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ipse.persona import cues
from ipse.persona.blocks import QUOTATION, Block, labelled, masked
from ipse.persona.mannerisms import find_mannerisms
from ipse.persona.phrases import forbidden_phrases, signature_phrases
from ipse.persona.rules import prohibits
from ipse.persona.state import Humor, Persona, Trait, VoiceMarkers
from ipse.text.sentences import sentences

_WORD_LIMIT = re.compile(r"sentences?\b[^.\d]{0,25}(\d{1,2}) words", re.I)
_SHORT = cues.cue(r"short sentences|kurze sätze|phrases courtes|frases (?:cortas|curtas)", "短句")
_VOCABULARY = {
    "plain": cues.cue(r"(?:simple|plain|everyday),?(?: \w{1,12})?[ -](?:language|english|words)"),
    "technical": cues.cue(r"technical (?:language|vocabulary|terms|terminology)"),
    "formal": cues.cue(r"formal (?:language|vocabulary|register)"),
}
_NO_HEDGING = cues.cue(r"(?:no|never|don't|do not|without|avoid|stop) hedg(?:e|es|ing)")
_GLOSS = re.compile(r" ?[—–:：] ?| - |\. |。")


def infer_manner(blocks: Sequence[Block], name: str | None) -> dict[str, Any]:
    """The inferred Persona fields, by name."""
    prose = [b for b in blocks if not b.is_example and b.kind not in ("code", "heading")]
    said = [
        sentence
        for block in prose
        if not prohibits(block.topic)
        for sentence in sentences(block.text)
    ]
    forbidden = _distinct(phrase for block in blocks for phrase in forbidden_phrases(block))
    signature = _distinct(phrase for block in blocks for phrase in signature_phrases(block))
    values = (
        _GLOSS.split(block.text)[0].rstrip(".")
        for block in prose
        if cues.VALUES_HEADING.search(block.topic) and (block.kind == "item" or block.is_bold)
    )
    return {
        "voice_markers": VoiceMarkers(
            avg_sentence_length=_sentence_length(said),
            vocabulary_tier=next(
                (t for t, cue in _VOCABULARY.items() if _asks_for(cue, said)), None
            ),
            hedging_level="rare" if any(map(_NO_HEDGING.search, said)) else None,
            signature_phrases=signature,
            forbidden_phrases=forbidden,
            mannerisms=find_mannerisms(prose),
        ),
        "humor": _humor(said),
        "traits": tuple({t.dimension: t for block in prose for t in _traits(block)}.values())[:20],
        "values": _distinct(values),
        "reference_samples": _distinct(_samples(blocks, name)),
    }


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for text in filter(None, texts):
        first.setdefault(text.casefold(), text)
    return tuple(first.values())


def _asks_for(cue: re.Pattern[str], said: Sequence[str]) -> bool:
    return any(cue.search(sentence) and not cues.NEGATION.search(sentence) for sentence in said)


def _sentence_length(said: Sequence[str]) -> float | None:
    for sentence in said:
        if match := _WORD_LIMIT.search(sentence):
            return float(match[1]) or None
    return 10.0 if _asks_for(_SHORT, said) else None


def is_humorous(persona: Persona) -> bool:
    """Whether the persona asks for jokes at all."""
    if persona.humor.frequency is not None:
        return persona.humor.frequency > 0
    described = (persona.identity_statement, *(trait.dimension for trait in persona.traits))
    return bool(persona.humor.patterns or persona.humor.audience) or any(
        map(cues.HUMOR.search, described)
    )


def _humor(said: Sequence[str]) -> Humor:
    mentions = [s for s in said if len(s) < 200 and cues.HUMOR.search(masked(s))]
    patterns = _distinct(islice((s for s in mentions if not cues.NEGATION.search(s)), 5))
    banned = any(re.fullmatch(r"(?:no|never) (?:jokes?|humou?r)\W*", s, re.I) for s in mentions)
    return Humor(frequency=0.0 if banned else None, patterns=patterns)


def _traits(block: Block) -> Iterator[Trait]:
    label, rest = labelled(block)
    is_field = bool(cues.VOICE_HEADING.fullmatch(label))
    if not (is_field or cues.VOICE_HEADING.search(block.topic)) or not rest:
        return
    head, *gloss = _GLOSS.split(rest if is_field else block.text, maxsplit=1)
    words = [word.strip(" .") for word in re.split(r"[,、，]| and | und | et | y ", head)]
    words = [word for word in words if word]
    if len(words) == 1 and not (gloss or is_field):
        return
    if is_field:
        words = list(filter(_could_be_trait, words))
    elif (label and len(words) == 1) or block.text.startswith(("Use ", "Speak ", "The ")):
        return
    if all(map(_could_be_trait, words)):
        description = gloss[0] if gloss and len(words) == 1 else ""
        yield from (Trait(word.lower(), description=description) for word in words)


def _could_be_trait(word: str) -> bool:
    return len(word.split()) <= 2 and len(word.encode()) < 25 and word[0].isalpha()


def _samples(blocks: Sequence[Block], name: str | None) -> Iterator[str]:
    """The agent's turns in sample dialogue, and quoted sample lines."""
    reply: list[str] | None = None
    topic: tuple[str, ...] = ()
    for block in blocks:
        label, said = labelled(block)
        is_agent = _is_agents_label(label, name or "")
        is_other = cues.USER_SPEAKER.fullmatch(label) or block.text.upper().startswith("<START>")
        moved_on = block.kind == "heading" and cues.EXAMPLE_HEADING.search(block.text)
        unwanted = any(map(cues.BAD_EXAMPLE.search, (block.topic, label, block.text[:1])))
        ends = is_agent or is_other or moved_on or unwanted or not block.is_example
        if reply is not None and (ends or block.headings[:2] != topic):
            yield _unquoted("\n".join(reply).strip())
            reply = None
        if unwanted or prohibits(block.topic):
            continue
        if is_agent and block.is_example:
            reply, topic = [said], block.headings[:2]
        elif reply is not None:
            reply.append(block.text)
        elif block.is_example and QUOTATION.fullmatch(block.text):
            yield _unquoted(block.text)
    if reply:
        yield _unquoted("\n".join(reply).strip())


def _is_agents_label(label: str, name: str) -> bool:
    """Whether a dialogue label stands for the agent. A part of its name does, but Q does not."""
    is_short = label in name and not cues.USER_SPEAKER.fullmatch(label)
    return bool(label and (label == name or is_short or cues.AGENT_SPEAKER.fullmatch(label)))


def _unquoted(text: str) -> str:
    return text[1:-1].strip() if QUOTATION.fullmatch(text) else text
