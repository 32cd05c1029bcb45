"""How an archive's documents differed from what ipse would have written, to be put back on export.

A change is a path, a digest of what ipse had there, and the archive's value. It is put back only
while ipse still has the same there, so whatever has moved on since is written as it now stands.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from ipse.archive.container import json_text
from ipse.store import archive_kept
from ipse.store.archive import SoulPart
from ipse.store.archive_kept import Kind
from ipse.store.database import Database

_Change = tuple[list[str], str | None, Any]

_NAME = "documents"
_ADDED_ITEMS = "+"
# All that soul-protocol keeps about the agent alone, by the path of the object that holds it.
_ABOUT_THE_AGENT = {
    "soul.json": "version lifecycle",
    "soul.json identity": "did role born origin_story prime_directive incarnation previous_lives",
    "soul.json dna communication": "warmth verbosity humor_style emoji_usage",
    "soul.json dna biorhythms": "chronotype social_battery energy_regen_rate energy_drain_rate"
    " social_drain_rate tired_threshold mood_inertia mood_sensitivity auto_regen"
    " focus_window_seconds focus_high_threshold focus_max_threshold",
    "soul.json memory": "importance_threshold confidence_threshold persona_tokens human_tokens"
    " consolidation_interval skip_deep_processing_on_low_significance smart_recall_enabled"
    " episodic_max_entries semantic_max_facts",
    "soul.json evolution": "mutation_rate require_approval mutable_traits immutable_traits",
    "soul.json core_memory": "persona",
    "memory/core.json": "persona",
    "manifest.json": "created soul_id",
}


def keep(db: Database, soul_id: str, ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    """Both map the name of a member to its document."""
    changes: dict[Kind, list[_Change]] = {}
    for change in _changes([], ours, theirs):
        *holder, key = change[0]
        is_the_agents = key in _ABOUT_THE_AGENT.get(" ".join(holder), "").split()
        changes.setdefault("agent patch" if is_the_agents else "patch", []).append(change)
    for kind, listed in changes.items():
        archive_kept.keep(db, soul_id, kind, _NAME, json_text.compact(listed))


def apply(db: Database, part: SoulPart, documents: dict[str, Any]) -> None:
    kinds: list[Kind] = ["agent patch", "patch"] if part.is_whole else ["agent patch"]
    for kind in kinds:
        changes = json.loads(archive_kept.content(db, part.soul_id, kind, _NAME) or "[]")
        for (*within, key), digest, value in changes:
            holder = documents
            for step in within:
                holder = holder.setdefault(step, {})
            if digest == _ADDED_ITEMS:
                holder[key] = [*value, *holder.get(key, [])]
            elif digest == _digest(holder, key):
                holder[key] = value


def _changes(path: list[str], ours: dict[str, Any], theirs: dict[str, Any]) -> Iterator[_Change]:
    for key, value in theirs.items():
        own = ours.get(key)
        if key in ours and own == value:
            continue
        if value and isinstance(value, dict) and (key not in ours or isinstance(own, dict)):
            yield from _changes([*path, key], own or {}, value)
        elif _are_records(own) and _are_records(value):
            known = [item.get("id") for item in ours[key]]
            if added := [item for item in value if item.get("id") not in known]:
                yield [*path, key], _ADDED_ITEMS, added
        elif not isinstance(own, dict):
            yield [*path, key], _digest(ours, key), value


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _digest(holder: dict[str, Any], key: str) -> str | None:
    return hashlib.sha256(json.dumps(holder[key]).encode()).hexdigest() if key in holder else None
