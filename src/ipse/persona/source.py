"""What every format's reader hands over to be assembled into a Document."""

from dataclasses import dataclass, field
from typing import Any

from ipse.persona.state import LoreEntry

EXAMPLES, PROCEDURE, BACKGROUND, ORDINARY, VOICE, IDENTITY = 10, 20, 30, 50, 80, 100


@dataclass(frozen=True)
class Prose:
    """Text for the model. Nothing is inferred from it if its priority is EXAMPLES or BACKGROUND."""

    file: str
    text: str
    priority: int = ORDINARY
    heading: str = ""


@dataclass
class Source:
    """A persona as read from its files. `declared` wins over inference; `defaults` do not."""

    format: str
    file: str
    prose: list[Prose] = field(default_factory=list)
    declared: dict[str, Any] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)
    added_rules: list[str] = field(default_factory=list)
    named_in: str = ""  # The file whose front matter gives the name.
    lorebook: list[LoreEntry] = field(default_factory=list)
    greeting: str = ""
    post_history: str = ""
    warnings: list[str] = field(default_factory=list)


def mapping(value: object) -> dict[str, Any]:
    """The value if it is a mapping, else an empty one: exported files stray from their specs."""
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """A list, or the values of an object that numbers its entries."""
    return value if isinstance(value, list) else list(mapping(value).values())
