"""Make the name in the front matter win over another that the text gives the agent."""

import re
from dataclasses import replace

from ipse.persona import cues
from ipse.persona.blocks import read_blocks
from ipse.persona.identity import stated_name
from ipse.persona.parsers import excerpt
from ipse.persona.source import IDENTITY, PROCEDURE, Prose, Source

# A name may also be a word ("Will") or a firm's, so it is replaced only where it names the agent.
_NAMING = (
    rf"{cues.INTRODUCTION}|{cues.NAME_LABEL.pattern}[*_ ]{{0,3}}[:：|]"
    r"|\b(?:sign(?:s|ed)?(?: off)?(?: as)?|called|named)|^# (?:soul(?:\.md)? ?\W)?"
)


def renamed(source: Source) -> Source:
    if not source.named_in:
        return source
    name = source.declared["name"]
    own = (prose for prose in source.prose if prose.priority > PROCEDURE)
    stated = {stated_name(read_blocks(prose.text)): prose.file for prose in own}
    texts, warnings = source.prose, list(source.warnings)
    for other, file in stated.items():
        if not other or _words(other) <= _words(name) or _words(name) <= _words(other):
            continue
        mention = rf"{re.escape(other)}(?![A-Za-zÀ-ÿ])"
        naming = re.compile(rf"((?im:{_NAMING})[ *_\"“「]{{0,6}}){mention}")
        replacement = r"\g<1>" + name.replace("\\", r"\\")
        texts = [replace(prose, text=naming.sub(replacement, prose.text)) for prose in texts]
        if any(re.search(mention, prose.text) for prose in texts):
            note = f"Your name is {name}, even where this text calls you {other}."
            texts = [Prose(source.named_in, note, IDENTITY, "name"), *texts]
        warnings.append(
            f"{file} calls the agent {excerpt(other)}, but the front matter says "
            f"{excerpt(name)}, which is used; make the two agree."
        )
    return replace(source, prose=texts, warnings=warnings)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))
