"""What a persona's files say about the owner. It is memory, and never part of the Document."""

from collections.abc import Iterator
from pathlib import Path

from ipse.persona.blocks import Block, labelled, read_blocks
from ipse.persona.cleanup import clean_markdown
from ipse.persona.files import read_files, read_owner_files
from ipse.persona.formats import open_file
from ipse.persona.front_matter import split_front_matter
from ipse.persona.letta import is_agent_file, memory_block
from ipse.persona.parsers import decode
from ipse.persona.rules import find_rules
from ipse.persona.state import OwnerNote

_UNKNOWN = {"", "?", "-", "...", "…", "unknown", "n/a", "tbd", "todo"}


def read_owner_notes(path: Path) -> list[OwnerNote]:
    """One note for each fact in USER.md, MEMORY.md or a Letta file's human block."""
    texts = {}
    if path.is_dir():
        for file, data in read_owner_files(path).items():
            texts[file] = split_front_matter(file, decode(file, data)[0])[1]
    else:
        content, _ = open_file(path.name, read_files(path)[path.name])
        if isinstance(content, dict) and is_agent_file(content):
            texts[path.name] = memory_block(content, "human")
    return list(dict.fromkeys(note for file in texts for note in _notes(file, texts[file])))


def _notes(file: str, text: str) -> Iterator[OwnerNote]:
    blocks = read_blocks(clean_markdown(file, text, is_form=True)[0])
    title = next((block.text for block in blocks[:1] if block.level == 1), None)
    subject = [] if file.lower() == "memory.md" else ["About the user"]
    parents: dict[int, Block] = {}
    for block in blocks:
        depth = block.level if block.kind == "item" else 0
        parents = {level: parent for level, parent in parents.items() if level < depth}
        if block.kind != "heading" and labelled(block)[1].lower() not in _UNKNOWN:
            headings = [heading for heading in block.headings if heading != title]
            above = [block.lead, *(parent.text[:80].rstrip(":：") for parent in parents.values())]
            context = " / ".join(dict.fromkeys(filter(None, [*subject, *headings, *above])))
            fact = "; ".join(f"{head}: {cell}" for head, cell in block.cells if cell) or block.text
            note = f"{context}: {fact}" if context else fact
            yield OwnerNote(file, note.strip(), is_rule=bool(find_rules(block)))
        if depth:
            parents[depth] = block
