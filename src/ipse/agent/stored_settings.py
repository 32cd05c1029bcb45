"""Storing a setting in the home, for every later opening of the agent."""

import os
from pathlib import Path
from typing import Any

from ipse.agent.agent import Agent
from ipse.models.address import parse_upstream
from ipse.store import souls


def put(agent: Agent, name: str, value: Any) -> None:
    """`value` has been checked. None returns the setting to its default."""
    souls.set_setting(agent.db, agent.id, name, _portable(name, value))


def _portable(name: str, value: Any) -> Any:
    """A stored setting must hold in any folder, and must not keep the agent from opening."""
    if isinstance(value, tuple):
        return [_portable(name, each) for each in value]
    if not isinstance(value, str):
        return value
    if name == "upstream" or "://" in value:
        parse_upstream(value)
    is_path = value.endswith(".gguf") or name == "embedding_model"
    return str(Path(value).resolve()) if is_path and os.path.lexists(value) else value
