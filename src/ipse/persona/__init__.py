"""What the agent is: the persona state, and the readers of the files it is written in."""

from ipse.persona.files import (
    example_names,
    example_path,
    lessons_path,
    locate,
    read_files,
    watched,
)
from ipse.persona.formats import parse
from ipse.persona.front_matter import compose
from ipse.persona.lessons import LESSONS
from ipse.persona.lore import active_lore
from ipse.persona.manner import is_humorous
from ipse.persona.notes import read_owner_notes
from ipse.persona.state import Document, HardRule, Ocean, OwnerNote, Persona

__all__ = [
    "LESSONS",
    "Document",
    "HardRule",
    "Ocean",
    "OwnerNote",
    "Persona",
    "active_lore",
    "compose",
    "example_names",
    "example_path",
    "is_humorous",
    "lessons_path",
    "locate",
    "parse",
    "read_files",
    "read_owner_notes",
    "watched",
]
