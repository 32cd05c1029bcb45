"""Markdown as a flat list of blocks, each knowing the headings and lead-in above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ipse.persona import cues
from ipse.persona.wrapped_lines import BOLD_LINE, BULLET, MarkdownLine, unwrap
from ipse.text.sentences import sentences

_Kind = Literal["heading", "paragraph", "item", "row", "code"]

QUOTATION = re.compile(
    r'"[^"]{1,400}"|„[^“”"]{1,400}[“”"]|“[^“”]{1,400}”|«[^«»]{1,400}»|「[^「」]{1,400}」'
    r"|『[^『』]{1,400}』|(?<!\w)['‘](?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w)){1,120}['’](?!\w)"
)
# The star of *.log or /tmp/* is a wildcard, and one before a stop is spoken of.
_EMPHASIS = re.compile(
    r"\*\*|(?<![\w*/])[*_]{1,2}(?=[^\s*_])(?!\.\w|[.,;](?: |$))|(?<=[^\s*_/])[*_]{1,2}(?![\w*])"
)
_CROSSES = ("❌", "🚫", "✗", "✘")
_CODE = re.compile(r"(`[^`]{1,400}`)")
_LABEL = re.compile(r"([^:：\"“「。]{1,40}?) ?(?::(?: |$)|： ?)(.*)")


@dataclass(frozen=True)
class Block:
    """A heading, paragraph, item or row, as one line. `lead` introduces its list or column."""

    kind: _Kind
    text: str
    line: int
    headings: tuple[str, ...] = ()
    lead: str = ""
    level: int = 0
    cells: tuple[tuple[str, str], ...] = ()
    is_bold: bool = False
    is_example: bool = False

    @property
    def topic(self) -> str:
        """The words closest above that say what the block is about."""
        return self.lead or (self.headings[-1] if self.headings else "")

    @property
    def subheadings(self) -> tuple[str, ...]:
        """The headings less the document's title, unless that is the only one."""
        return self.headings[1:] or self.headings

    @property
    def crossed_out(self) -> str:
        """What follows a ❌ at the start, if there is one."""
        return self.text[1:].lstrip("\ufe0f:： ") if self.text.startswith(_CROSSES) else ""


def _plain(markdown: str) -> str:
    parts = _CODE.split(" ".join(markdown.split()))
    return "".join(part if i % 2 else _EMPHASIS.sub("", part) for i, part in enumerate(parts))


def masked(text: str) -> str:
    """The text at the same length, with quotations and code blanked: they hold no cues."""
    for pattern in (_CODE, QUOTATION):
        text = pattern.sub(lambda match: "□" * len(match[0]), text)
    return text


def labelled(block: Block) -> tuple[str, str]:
    """The two halves of "Name: Mira" or of a table row; the label is "" if there is none."""
    if len(block.cells) == 2:
        return block.cells[0][1], block.cells[1][1]
    match = _LABEL.fullmatch(block.text)
    return (match[1], match[2]) if match else ("", block.text)


def read_blocks(text: str) -> list[Block]:
    return list(_with_examples(_with_context(_flatten(text))))


@cache
def _parser() -> MarkdownIt:
    # Owners indent and wrap in tags freely, so neither may turn text into code or raw HTML.
    unused = ["code", "html_block", "reference", "inline", "text_join"]
    return MarkdownIt("commonmark").enable("table").disable(unused)


def _flatten(text: str) -> Iterator[Block]:
    tokens = _parser().parse(text)
    indented = {n for n, line in enumerate(text.split("\n")) if line.startswith((" ", "\t"))}
    depth = 0
    header: list[str] = []
    row: list[str] = []
    for index, token in enumerate(tokens):
        line = token.map[0] if token.map else 0
        opener = tokens[index - 1]
        if token.type in ("list_item_open", "list_item_close"):
            depth += token.nesting
        elif token.type == "fence":
            yield Block("code", token.content, line)
        elif token.type == "table_open":
            header = []
        elif token.type == "tr_open":
            row, row_line = [], line
        elif token.type == "tr_close" and not header:
            header = row
        elif token.type == "tr_close":
            cells = tuple(zip(header, row, strict=False))
            yield Block("row", ": ".join(filter(None, row)), row_line, cells=cells)
        elif token.type != "inline":
            continue
        elif opener.tag in ("th", "td"):
            row.append(_plain(token.content))
        elif opener.type == "heading_open" and not _is_ruled_off(opener, token.content):
            yield Block("heading", _plain(token.content), line, level=int(opener.tag[1]))
        else:
            written = enumerate(token.content.split("\n"), line)
            lines = [
                MarkdownLine(n, each.strip(), depth > 0 and n in indented) for n, each in written
            ]
            yield from _paragraph(lines, depth)


def _is_ruled_off(opener: Token, content: str) -> bool:
    """Whether a heading is only a sentence with a --- rule under it."""
    return opener.markup == "-" and (len(content) > 40 or "\n" in content or content[-1:] in ".。")


def _paragraph(lines: list[MarkdownLine], depth: int) -> Iterator[Block]:
    for group in unwrap(lines):
        raw = " ".join(line.text for line in group)
        level = depth or int(bool(BULLET.match(raw) or raw.startswith(("❌", "✅"))))
        text = _plain(BULLET.sub("", raw))
        if not level and BOLD_LINE.fullmatch(raw) and not text.endswith((*".!。！:：",)):
            text = text.strip("<>").replace("_", " ") + ":"
        kind: _Kind = "item" if level else "paragraph"
        yield Block(kind, text, group[0].number, level=level, is_bold=raw.startswith("**"))


def _with_context(blocks: Iterator[Block]) -> Iterator[Block]:
    headings: dict[int, str] = {}
    leads: dict[int, str] = {}
    in_list = False
    for block in blocks:
        if block.kind == "heading":
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level] = block.text.rstrip(":： ")[:200]
            leads = {}
        depth = block.level if block.kind == "item" else 1
        if block.kind == "paragraph" and (in_list or not QUOTATION.fullmatch(block.text)):
            leads = {}
        leads = {level: text for level, text in leads.items() if level < depth}
        lead = leads[max(leads)] if leads else ""
        yield replace(block, headings=tuple(headings.values()), lead=lead)
        in_list = block.kind == "item"
        is_title = (
            in_list and len(block.text) < 25 and cues.PROHIBITING_HEADING.fullmatch(block.text)
        )
        if block.kind != "heading" and (block.text.endswith((":", "：")) or is_title):
            leads[block.level] = sentences(block.text)[-1].rstrip(":： ")[-200:]


def _with_examples(blocks: Iterator[Block]) -> Iterator[Block]:
    """Mark sample dialogue, even where a sample reply has headings of its own."""
    in_reply = awaits_reply = False
    for block in blocks:
        label, said = labelled(block)
        is_turn = block.kind == "paragraph" and any(
            speaker.fullmatch(label) for speaker in (cues.USER_SPEAKER, cues.AGENT_SPEAKER)
        )
        if block.kind == "heading":
            known = cues.RULE_HEADING, cues.PROHIBITING_HEADING, cues.VOICE_HEADING
            in_reply = awaits_reply or (in_reply and not any(c.search(block.text) for c in known))
        titles = (*block.subheadings, block.lead)
        is_example = is_turn or in_reply or any(map(_announces_examples, titles))
        awaits_reply = is_example and bool(label) and not said and block.kind == "paragraph"
        yield replace(block, is_example=is_example)


def _announces_examples(title: str) -> bool:
    return bool(cues.EXAMPLE_HEADING.search(title)) and not cues.RULE_HEADING.search(title)
