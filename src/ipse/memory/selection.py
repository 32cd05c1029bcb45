"""Choose the memories that go into the notes. A question gets more of them than a remark does."""

import re
from collections.abc import Sequence
from itertools import islice

from ipse.memory import confidences, records
from ipse.memory.search import Hit
from ipse.memory.search.query import ASKS_ABOUT_TALK, YOU_SAID, parse
from ipse.memory.state import AgentMemory
from ipse.store import memories
from ipse.store.memories import Namespace, Record

Hits = Sequence[tuple[Record, Hit]]

WEIGHTY = 0.7
_CLOSE = 0.6
_LOOSE_PLACES = 3
_FEW = 15
_READ = 600
_ASKS = re.compile(
    r"[?？؟]|^\W*(?:wh(?:at|o|en|ere|ich|y)|how|do|did|is|are|can|could|should|tell|list|give)"
    r"|\b(?:remind|remember|recall)\b",
    re.IGNORECASE,
)
_SEEKS_ADVICE = re.compile(
    r"\b(?:what|which|where|when|how)\b[^.?!]{0,40}\b(?:should|could|shall) (?:i|we)\b"
    r"|\b(?:suggest|recommend|plan|pick|choose)\b[^.?!]{0,40}\b(?:me|us|my|our)\b"
    r"|\bany (?:\w+ )?(?:advice|ideas|suggestions|tips|recommendations)\b"
    r"|(?:^|[.?!] )should (?:i|we)\b"
    r"|\b(?:good|best|right|suit\w*)\b[^.?!]{0,30}\bfor (?:me|us|my|our)\b"
    r"|\bhelp (?:me|us) (?:plan|pick|choose|decide|find)\b|\bdo you (?:suggest|recommend)\b",
    re.IGNORECASE,
)
_LOOKS_BACK = re.compile(
    r"\b(?:did|was|were|earlier|before|again|remind|remember|recall)\b", re.IGNORECASE
)
_ASKS_ABOUT_SELF = re.compile(
    r"\bwho (?:am i|i am)\b|\b(?:know|remember|recall|learn(?:ed|t)|tell me)\b.{0,20}"
    r"\b(?:(?:about|of) me|about myself)\b|\bremember me\b"
    r"|\b(?:sabes|recuerdas|sabe) (?:de|sobre) m[íi]"
    r"|\büber mich\b|\bsais.{0,8} (?:de|sur) moi\b|обо мне|关于我|了解我|私について|나에 대해",
    re.IGNORECASE,
)


def worth_noting(hits: Hits, said: str, conversation: str, *, close_only: bool) -> list[Record]:
    """Every close match, and the loose ones that answer a question or matter in themselves."""
    helpful = [(record, hit) for record, hit in hits if hit.relevant and _helps(record, said)]
    return [
        record
        for place, (record, hit) in enumerate(helpful)
        if _is_close(hit) or (not close_only and _earns(record, place, said[:_READ], conversation))
    ]


def all_of_few(memory: AgentMemory, namespace: Namespace, hits: Hits, said: str) -> list[Record]:
    """For a question about the user, all that they have told, as long as that is little.

    No search ties "what am I growing?" to courgettes, but a reader does. A confidence is left to
    the search, and so is a question that is like nothing they have told.
    """
    if not hits or not _ASKS.search(said[:_READ]) or not parse(said, (), 0).is_personal:
        return []
    kinds = ("fact", "event", records.REMARK)
    told = [r for kind in kinds for r in memories.of_kind(memory.db, namespace, kind, _FEW + 1)]
    if len(told) > _FEW:
        return []
    sendable = (
        r for r in told if _helps(r, said) and not confidences.may_be_one(memory.embedder, r)
    )
    return sorted(sendable, key=lambda record: record.key)


def pointed_at(hits: Hits, said: str) -> list[Record]:
    """What the message may refer back to, so that the reply to it is worth quoting."""
    said = said[:_READ]
    asks = _ASKS.search(said)
    looks_back = YOU_SAID.search(said) or (asks and _LOOKS_BACK.search(said))
    return [r for r, hit in hits if hit.relevant and (looks_back or (asks and _is_close(hit)))]


def seeks_advice(hits: Hits, said: str) -> bool:
    """Whether the user wants advice of their own, and nothing matches closely enough to go on."""
    return bool(_SEEKS_ADVICE.search(said[:_READ])) and not any(
        hit.relevant and _is_close(hit) and record.kind != records.REMARK for record, hit in hits
    )


def nearest_facts(hits: Hits) -> list[Record]:
    """For advice. Fear of flying bears on a journey, but too faintly to count as relevant."""
    facts = (record for record, _ in hits if record.kind == "fact")
    return list(islice(facts, _LOOSE_PLACES))


def asks_about_self(said: str) -> bool:
    return bool(_ASKS_ABOUT_SELF.search(said[:_READ]))


def _is_close(hit: Hit) -> bool:
    return sum(hit.reasons.get(name, 0) for name in ("keywords", "meaning", "update")) >= _CLOSE


def _earns(record: Record, place: int, said: str, conversation: str) -> bool:
    """What is in view keeps its place, so a better match there shuts a loose one out."""
    is_remark = record.kind == records.REMARK
    if _SEEKS_ADVICE.search(said):
        if place == 0 and not is_remark:
            return True
    elif _ASKS.search(said):
        return place < _LOOSE_PLACES or not is_remark
    elif record.conversation == conversation:
        return False  # It is in view, or the summary speaks for it.
    deliberate = record.origin in ("remembered", "file")
    return place < _LOOSE_PLACES and (deliberate or record.significance >= WEIGHTY)


def _helps(record: Record, said: str) -> bool:
    """An earlier question answers nothing, and a small model takes it for a fact."""
    if record.kind == records.REMARK and record.text.endswith(("?", "？")):
        return bool(ASKS_ABOUT_TALK.search(said[:_READ]))
    return record.kind not in records.STANDING_KINDS
