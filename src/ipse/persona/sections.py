"""Cut prose into the sections that a budget can keep or drop."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ipse.persona import cues
from ipse.persona.blocks import Block
from ipse.persona.source import BACKGROUND, EXAMPLES, IDENTITY, ORDINARY, VOICE, Prose

_LONG_SECTION = 900


@dataclass
class SectionDraft:
    """A section being built. `essentials` are the lines that are kept even if it is cut."""

    file: str
    heading: str
    text: str
    priority: int
    blocks: Sequence[Block] = ()
    essentials: list[str] = field(default_factory=list)


def cut(prose: Prose, blocks: Sequence[Block]) -> Iterator[SectionDraft]:
    lines = prose.text.split("\n")
    groups = list(_groups(blocks, lines))
    starts = [0, *(group[0].line for group in groups[1:]), len(lines)]
    for group, (start, end) in zip(groups, pairwise(starts), strict=False):
        last = group[-1]
        is_bare = all(block.kind == "heading" for block in group)
        is_order = cues.ORDER.match(last.text) or cues.BINDING.search(last.text)
        # A heading left with nothing under it says nothing, unless it is the title or a sentence.
        if is_bare and start and len(last.text.split()) < 4 and not is_order:
            continue
        heading = prose.heading or (last.headings[-1] if last.headings else "")
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines[start:end])).strip("\n")
        text = text.removesuffix("\n\n---")
        yield SectionDraft(prose.file, heading, text, _priority(prose, last), group)


def _groups(blocks: Sequence[Block], lines: Sequence[str]) -> Iterator[list[Block]]:
    group: list[Block] = []
    size = 0
    for block in blocks:
        if group and _starts_anew(block, group[-1], size, lines):
            yield group
            group, size = [], 0
        group.append(block)
        size += len(block.text)
    if group:
        yield group


def _starts_anew(block: Block, previous: Block, size: int, lines: Sequence[str]) -> bool:
    if block.kind == "heading":
        return previous.kind != "heading" or previous.level >= block.level
    if size + len(block.text) < _LONG_SECTION or previous.kind == "heading" or block.kind == "row":
        return False
    # A list stays with the words that introduce it, which may be what negates it.
    if block.lead or (block.kind == "item" and cues.PROHIBITING_HEADING.search(block.topic)):
        return False
    return block.line > previous.line and not lines[block.line].startswith((" ", "\t"))


def _priority(prose: Prose, block: Block) -> int:
    if block.is_example and any(map(cues.EXAMPLE_HEADING.search, block.headings)):
        return EXAMPLES
    if prose.priority != ORDINARY:
        return prose.priority
    for heading in reversed(block.subheadings):
        if cues.IDENTITY_HEADING.search(heading):
            return IDENTITY
        if cues.VOICE_HEADING.search(heading) or cues.VALUES_HEADING.search(heading):
            return VOICE
    return BACKGROUND if block.kind == "code" else ORDINARY
