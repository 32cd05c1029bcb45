"""The persona to convert, and what a conversion gives."""

import json
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ipse import persona
from ipse.archive.container import json_text
from ipse.persona import Document, png
from ipse.persona.formats import open_file
from ipse.persona.macros import USER
from ipse.persona.parsers import decode, load_json
from ipse.persona.source import mapping
from ipse.persona.workspace import MANIFEST


@dataclass
class ConvertedFiles:
    """`files` are by their path in a folder; a lone file is under "". `lost` is what did not come
    along, and `notes` whatever else the owner should know."""

    files: dict[str, bytes]
    lost: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SourcePersona:
    """`handle` stands in where a format needs a name and the persona gives none."""

    files: Mapping[str, bytes]
    handle: str
    version: int = 1
    lessons: str = ""

    @classmethod
    def of(cls, files: Mapping[str, bytes], handle: str, version: int) -> "SourcePersona":
        """Read a version's files. Its lessons join the text, as no other app reads their file."""
        if len(files) == 1 or persona.LESSONS not in files:
            return cls(files, handle, version)
        own = {name: data for name, data in files.items() if name != persona.LESSONS}
        sections = persona.parse(files).sections
        text = "".join(section.text for section in sections if section.file == persona.LESSONS)
        return cls(own, handle, version, text and f"\n\n# Lessons\n\n{text}\n")

    @cached_property
    def document(self) -> Document:
        return persona.parse(self.files)

    @property
    def name(self) -> str:
        return self.document.persona.name or self.handle

    @property
    def slug(self) -> str:
        plain = unicodedata.normalize("NFKD", self.name).encode("ascii", "ignore").decode()
        return "-".join(re.findall(r"[a-z0-9]+", plain.lower())) or "soul"

    @property
    def is_folder(self) -> bool:
        return self.document.format in ("workspace", "soulspec")

    @cached_property
    def picture(self) -> bytes | None:
        return next((data for data in self.files.values() if data.startswith(png.SIGNATURE)), None)

    @cached_property
    def card(self) -> dict[str, Any]:
        """The character card, with its values as they were written; empty if it is not one."""
        if not self.document.format.startswith("card"):
            return {}
        [(file, data)] = self.files.items()
        try:
            # `open_file` tidies text, which would change no-break spaces and accents.
            exact = json.loads(
                png.embedded_card(file, data) if self.picture else data, strict=False
            )
        except ValueError:
            exact = None
        return mapping(exact) or mapping(open_file(file, data)[0])

    @property
    def card_fields(self) -> dict[str, Any]:
        return mapping(self.card.get("data")) or self.card

    @cached_property
    def manifest(self) -> dict[str, Any]:
        for file, data in self.files.items():
            if self.is_folder and file.lower() == MANIFEST:
                return mapping(load_json(file, decode(file, data)[0]))
        return {}

    @property
    def tags(self) -> list[str]:
        tags = (self.manifest or self.card_fields).get("tags")
        return [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else []

    @property
    def author(self) -> str:
        author = self.manifest.get("author") or self.card_fields.get("creator")
        author = mapping(author).get("name") or author
        return author if isinstance(author, str) else ""

    def summary(self, limit: int) -> str:
        """One line on who the agent is."""
        stated = self.manifest.get("description")
        text = stated if isinstance(stated, str) else self.document.persona.identity_statement
        text = " ".join(text.replace(USER, "the user").split()) or self.name
        return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"


def json_file(data: Any) -> bytes:
    return json_text.indented(data) + b"\n"
