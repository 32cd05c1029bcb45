"""Letta agent files (.af)."""

from typing import Any

from ipse.errors import PersonaError
from ipse.persona.cleanup import check_size
from ipse.persona.parsers import tidy
from ipse.persona.source import Prose, Source, items, mapping


def is_agent_file(data: dict[str, Any]) -> bool:
    return ("agents" in data and "blocks" in data) or "core_memory" in data


def memory_block(data: dict[str, Any], label: str) -> str:
    """The first agent's block with this label. Early files keep their blocks inline."""
    agent = mapping(next(iter(items(data.get("agents"))), data))
    linked = {str(each) for each in items(agent.get("block_ids"))}
    blocks = [b for b in items(data.get("blocks")) if str(mapping(b).get("id")) in linked]
    blocks += items(agent.get("core_memory")) + items(agent.get("memory_blocks"))
    values = (block.get("value") for block in map(mapping, blocks) if block.get("label") == label)
    return "\n\n".join(tidy(value).strip() for value in values if isinstance(value, str))


def read_agent_file(file: str, data: dict[str, Any]) -> Source:
    text = memory_block(data, "persona")
    if not text:
        raise PersonaError(f"{file} has no persona block; add one in Letta and export it again.")
    check_size(file, text)
    source = Source("letta", file, [Prose(file, text, heading="persona")])
    if len(items(data.get("agents"))) > 1:
        source.warnings.append(f"{file} holds several agents; only the first is read.")
    return source
