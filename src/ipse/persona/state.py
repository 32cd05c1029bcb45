"""The persona state: plain, immutable data."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class HardRule:
    """A yes-or-no constraint. `rule` reads correctly alone, negation included."""

    id: str
    rule: str
    category: str = "behaviour"
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trait:
    """A graded tendency; `target` runs from 0 to 1."""

    dimension: str
    target: float = 1.0
    description: str = ""
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class VoiceMarkers:
    avg_sentence_length: float | None = None
    vocabulary_tier: str | None = None
    hedging_level: str | None = None
    signature_phrases: tuple[str, ...] = ()
    forbidden_phrases: tuple[str, ...] = ()
    mannerisms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Humor:
    frequency: float | None = None
    patterns: tuple[str, ...] = ()
    sensitivity: float | None = None
    audience: str | None = None


@dataclass(frozen=True)
class Relational:
    """How the agent stands towards everyone. What it knows of one user is memory, not persona."""

    preferences: tuple[str, ...] = ()
    history: tuple[str, ...] = ()
    rapport: float | None = None


@dataclass(frozen=True)
class Ocean:
    """The Big Five, each from 0 to 1."""

    openness: float = 0.5
    conscientiousness: float = 0.5
    extraversion: float = 0.5
    agreeableness: float = 0.5
    neuroticism: float = 0.5


@dataclass(frozen=True)
class Persona:
    """One version of who the agent is."""

    name: str | None = None
    identity_statement: str = ""
    hard_rules: tuple[HardRule, ...] = ()
    traits: tuple[Trait, ...] = ()
    voice_markers: VoiceMarkers = field(default_factory=VoiceMarkers)
    humor: Humor = field(default_factory=Humor)
    relational: Relational = field(default_factory=Relational)
    reference_samples: tuple[str, ...] = ()
    ocean: Ocean = field(default_factory=Ocean)
    values: tuple[str, ...] = ()
    archetype: str | None = None
    shows_tiredness: bool = False
    version: int = 0
    last_updated: datetime | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Section:
    """A stretch of the text that the model sees.

    `essential` stands in for `text` when the budget cuts the section: its identity statement and
    hard rules, or "" if it has neither. Sections of lowest `priority` are cut first.
    """

    file: str
    heading: str
    text: str
    essential: str = ""
    priority: int = 0


@dataclass(frozen=True)
class LoreEntry:
    """A lorebook entry, sent only when its keys occur in the newest messages."""

    content: str
    keys: tuple[str, ...] = ()
    secondary_keys: tuple[str, ...] = ()
    case_sensitive: bool = False
    use_regex: bool = False
    scan_depth: int = 2


@dataclass(frozen=True)
class Document:
    """All that was read from a persona's files: the state, and the text behind it."""

    persona: Persona
    format: str
    sections: tuple[Section, ...] = ()
    lorebook: tuple[LoreEntry, ...] = ()
    greeting: str = ""
    post_history: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class OwnerNote:
    """Something a persona's files say about the owner, which must reach no other user."""

    file: str
    text: str
    is_rule: bool = False
