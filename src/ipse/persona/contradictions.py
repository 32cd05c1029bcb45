"""Find pairs of instructions in a persona that cannot both be followed."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ipse.persona import cues
from ipse.persona.blocks import Block, masked
from ipse.persona.parsers import excerpt
from ipse.persona.rules import prohibits
from ipse.persona.state import Persona
from ipse.persona.words import mentions
from ipse.text.sentences import sentences

_OPPOSITES = (
    (
        cues.cue(
            r"formal(?:ly)?|förmlich|formell?e?|formale|formeel|формальн\w{1,2}", "正式|敬語|존댓말"
        ),
        cues.cue(
            r"slang|casual(?:ly)?|informal(?:ly)?|argot|jerga|gírias?|сленг", "俚语|タメ口|반말"
        ),
    ),
    (
        cues.cue(r"be (?:brief|terse|concise)|(?:short|brief) (?:answers|replies)", "简短"),
        cues.cue(r"be (?:verbose|exhaustive)|long,? (?:\w{1,10} )?(?:answers|replies)", "长篇"),
    ),
)
_SITUATION = cues.cue(
    r"when\w{0,4}|if|unless|except|but|or|for|with|wenn|quand|si|cuando|если", "时|場合"
)
_POLARITY = cues.cue(
    r"always|you|i|must|should|do|please|freely|ever|any|immer|toujours|siempre|sempre|altijd|всегда",
    "必须|总是|始终|要|항상",
)
_LANGUAGE = re.compile(r"(?i:always (?:respond|reply|answer|speak|write) in) ([A-Z]\w+)\W*$")


def contradictions(persona: Persona, blocks: Sequence[Block]) -> list[str]:
    said = [rule.rule for rule in persona.hard_rules]
    said += [
        sentence
        for block in blocks
        if block.kind in ("paragraph", "item") and not (block.lead or prohibits(block.topic))
        for sentence in sentences(block.text)
    ]
    said += filter(None, [persona.voice_markers.vocabulary_tier])
    said += [trait.dimension for trait in persona.traits if trait.target > 0.6]
    said = [sentence for sentence in dict.fromkeys(said) if len(sentence) < 200]
    warnings = [
        f"{excerpt(one)} contradicts {excerpt(other)}; drop one, or say when each applies."
        for one, other in islice(_clashes(said), 10)
    ]
    voice = persona.voice_markers
    wanted = "\n".join((*voice.signature_phrases, *persona.reference_samples)).casefold()
    warnings += [
        f"{excerpt(phrase)} is forbidden, but a signature phrase or sample uses it; change one."
        for phrase in voice.forbidden_phrases[:200]
        if mentions(wanted, phrase.casefold())
    ]
    return warnings


def _clashes(said: Sequence[str]) -> Iterator[tuple[str, str]]:
    asked: dict[tuple[str, bool], str] = {}
    for sentence in said:
        core = "".join(re.findall(r"\w+", _POLARITY.sub("", cues.NEGATION.sub("", sentence))))
        key, negative = core.casefold(), bool(cues.NEGATION.search(sentence))
        if len(key) > 3 and (key, negative) not in asked:
            asked[key, negative] = sentence
            if (key, not negative) in asked:
                yield asked[key, not negative], sentence
    outright = [s for s in said if not (cues.NEGATION.search(s) or _SITUATION.search(s))]
    for one, other in _OPPOSITES:
        first = next((s for s in outright if one.search(masked(s))), None)
        second = next((s for s in outright if other.search(masked(s))), None)
        if first and second and first != second:
            yield first, second
    languages = list({m[1]: s for s in outright if (m := _LANGUAGE.search(s))}.values())
    if len(languages) > 1:
        yield languages[0], languages[1]
