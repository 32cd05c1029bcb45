"""Find the agent's name, and the sentence that says who it is."""

import re
from collections.abc import Iterator, Sequence

from ipse.persona import cues
from ipse.persona.blocks import Block, labelled
from ipse.persona.words import mentions
from ipse.text.sentences import sentences

_LONGEST_STATEMENT = 300

_INTRODUCTION = re.compile(rf"{cues.INTRODUCTION} ?", re.I)
_NAME_END = re.compile(rf"{cues.NO_TITLE}(?<!\b[A-Z])\.(?: |$)|[,;:!(（，。、：！—–]| - | and |$")
_TITLE_PARTS = re.compile(r" [-/] | ?(?:[—–·|｜:：]|--) ?")
_NOT_TITLES = (*cues.SECTION_HEADINGS, cues.cue("(?:ai |default )?(?:assistant|agent)|default"))
_ASIDE = re.compile(r"[(（][^()（）]{0,80}[)）]")
_BANNER = re.compile(r"([=~#*-]{2,}) .{1,80} [=~#*-]{2,}")
_PARTICLES = {"the", "of", "de", "van", "von", "da", "di", "la", "le"}
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_DESCRIBED = re.compile(r"^(?:一|个|位|名|AI)|[的のをに]|[은는을를의] |ない")


def find_name(blocks: Sequence[Block]) -> str | None:
    return stated_name(blocks) or _title(blocks)


def stated_name(blocks: Sequence[Block]) -> str | None:
    """A Name field, else a self-introduction near the top."""
    own = [block for block in blocks if _is_about_agent(block)]
    for block in own:
        label, value = labelled(block)
        if cues.NAME_LABEL.fullmatch(block.topic) and not label:
            label = block.topic
        name = _bare(_TITLE_PARTS.split(_ASIDE.sub("", value[:200]))[0].split(",")[0])
        if cues.NAME_LABEL.fullmatch(_bare(label)) and _could_be_name(name):
            return name
    title = _title(blocks)
    for name in _introduced(own[:8]):
        # Without capitals to mark a name, "you are X" as often gives a job; a title is surer.
        if not title or not _UNSPACED.search(name) or name in title:
            return name
    return None


def find_statement(blocks: Sequence[Block], name: str | None) -> tuple[Block, str] | None:
    """The block that best says who the agent is, and its opening sentences."""

    def merit(block: Block) -> int:
        label, _ = labelled(block)
        introduces = _INTRODUCTION.match(block.text) and not cues.NEGATION.search(block.text[:30])
        return (
            3 * bool(introduces)
            + 2 * bool(name and mentions(block.text[:80], name) and not label)
            + 2 * bool(cues.ROLE_LABEL.fullmatch(label))
            + 2 * bool(cues.IDENTITY_HEADING.search(block.topic))
            + (block.kind == "paragraph")
            + (len(block.headings) < 2)
        )

    candidates = [
        block
        for block in blocks
        if _is_about_agent(block)
        and len(block.text.encode()) > 8
        and not block.text.endswith((":", "："))
        and not _BANNER.fullmatch(block.text)
        and not cues.NAME_LABEL.fullmatch(labelled(block)[0])
        and not cues.RULE_HEADING.search(block.topic)
        and not cues.PROHIBITING_HEADING.search(block.topic)
    ]
    best = max(candidates[:15], key=merit, default=None)
    return (best, _opening(best.text)) if best else None


def _opening(text: str) -> str:
    end = 0
    for sentence in sentences(text[: 2 * _LONGEST_STATEMENT]):
        following = text.index(sentence, end) + len(sentence)
        if end > 60 or following > _LONGEST_STATEMENT:
            break
        end = following
    return text[:end] or text[:_LONGEST_STATEMENT].rsplit(" ", 1)[0] + "…"


def _is_about_agent(block: Block) -> bool:
    titles = (*block.headings[1:], block.lead)
    return not (
        block.is_example
        or block.kind in ("heading", "code")
        or any(map(cues.USER_HEADING.search, titles))
    )


def _introduced(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        for sentence in sentences(block.text[:400])[:2]:
            if not (opening := _INTRODUCTION.match(sentence)):
                continue
            rest = sentence[opening.end() :]
            name = _bare(_NAME_END.split(rest)[0])
            if _UNSPACED.search(name):
                quoted = re.match(r"[「“\"『]([^」”\"』]{1,20})", rest)
                name = (
                    quoted[1]
                    if quoted
                    else re.sub("(?:です|だ|である|입니다|이다|이?야)$", "", name)
                )
                is_name = len(name) <= 8 and not _DESCRIBED.search(name)
            else:
                words = name.split()
                is_name = name[:1].isupper() and all(
                    word in _PARTICLES or not word[0].islower() for word in words
                )
            is_quality = cues.NEGATION.match(name) or cues.NATIONALITY.fullmatch(name)
            if is_name and _could_be_name(name) and not is_quality:
                yield name


def _title(blocks: Sequence[Block]) -> str | None:
    first = next((block for block in blocks[:3] if block.kind == "heading"), None)
    if first is None or first.level > 2:
        return None
    for part in _TITLE_PARTS.split(
        re.sub(r"['’]s (?=soul|pers|ident)", " ", first.text, flags=re.I)
    ):
        name = _bare(cues.TITLE_FILLER.sub("", _bare(part)))
        if _could_be_name(name) and not any(cue.fullmatch(name) for cue in _NOT_TITLES):
            return name
    return None


def _bare(text: str) -> str:
    """Without asides, quotation marks and emoji."""
    text = _ASIDE.sub("", text[:200])
    match = re.search(r"[^\W_](?:.*[^\W_])?[\u0900-\u0dff\u0e31-\u0e4e+#]*", text)
    return " ".join(match[0].split()) if match else ""


def _could_be_name(text: str) -> bool:
    return (
        0 < len(text) <= 60
        and len(text.split()) <= 6
        and not (cues.NOT_A_NAME.search(text) or "…" in text or text.lower() in ("char", "user"))
    )
