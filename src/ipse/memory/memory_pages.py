"""One person's memories a page at a time, with counts by tier."""

from typing import get_args

from ipse.memory import tiers, upkeep
from ipse.memory.state import AgentMemory
from ipse.memory.tiers import Tier
from ipse.speaker import Speaker
from ipse.store import memories, pages
from ipse.store.memories import Record


def newest(
    memory: AgentMemory,
    speaker: Speaker,
    *,
    tier: Tier | None,
    scope: str | None,
    history: bool,
    pinned: bool | None,
    contains: str,
    before: tuple[float, int] | None,
    limit: int,
) -> tuple[list[Record], dict[Tier, int]]:
    """The newest before a record's `(at, key)`, and how many in all match in each tier."""
    upkeep.refresh(memory, speaker, with_engine=False)
    filters = pages.MemoryFilter(memory.soul_id, speaker.key, scope, history, pinned, contains)
    counts: dict[Tier, int] = dict.fromkeys(get_args(Tier), 0)
    wanted = []
    for significance, count in pages.significances(memory.db, filters).items():
        its_tier = tiers.tier(significance)
        counts[its_tier] += count
        if tier in (None, its_tier):
            wanted.append(significance)
    if not wanted:
        return [], counts
    return pages.of_memories(memory.db, filters, (min(wanted), max(wanted)), before, limit), counts


def holds(memory: AgentMemory, speaker: Speaker, memory_id: str) -> bool:
    """Whether the memory is this person's own. The owner does not hold a user's."""
    record = memories.with_id(memory.db, memory.soul_id, memory_id)
    return record is not None and record.user_id == speaker.key
