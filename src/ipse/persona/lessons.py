"""The file of lessons: what the agent has learned, beside a persona of any format."""

from dataclasses import replace

from ipse.persona.cleanup import clean_markdown
from ipse.persona.parsers import decode
from ipse.persona.source import IDENTITY
from ipse.persona.state import Document, Section

# Its name among a version's files, whatever it is called on disk.
LESSONS = "SOUL.lessons.md"
OPENING = """\
<!-- Every user's conversation is given this file, after the persona. You may edit it. -->

Lessons you have learned. Follow them in every reply:
"""


def with_lessons(document: Document, data: bytes) -> Document:
    """The document with its lessons added last, where a small model heeds them most.

    Nothing is inferred from them, so no lesson can add a hard rule or a value, or change one.
    """
    text, warnings = decode(LESSONS, data)
    text = clean_markdown(LESSONS, text)[0]
    if text in ("", OPENING.splitlines()[-1]):
        return document
    section = Section(LESSONS, "lessons", text, priority=IDENTITY - 1)
    return replace(
        document, sections=(*document.sections, section), warnings=(*document.warnings, *warnings)
    )
