"""Remove comments, wrappers and unfilled placeholders from a Markdown persona."""

import re

from ipse.errors import PersonaError
from ipse.persona import cues
from ipse.persona.parsers import MAX_TEXT

_MAX_LINES = 20_000

_FENCE = re.compile(r" *+(`{3,}+(?=[^`]*+$)|~{3,}+)")
_COMMENT_OR_CODE = re.compile(r"`[^`\n]{1,200}`|<!--")
_WRAPPER = re.compile(
    r"(?<!`)</?(?:div|span|p|center|details|summary|img|br|a)(?: [^<>]{0,500})?/?>(?!`)", re.I
)
_BRACKETS = re.compile(
    r"(?<![\]`\[!])\[(?![ xX]\])[^\[\]]{2,160}\](?![(\[\]`])|（[^（）]{2,80}）|\([^()]{2,160}\)"
    r"|\{\{[^{}]{2,60}\}\}|<[^<>]{2,60}>"
)
_MACRO = re.compile(r"[{<]+ ?(?:char|user|bot|start)\b", re.I)
_HOLE = "\0"
_ONLY_HOLE = re.compile(rf"[\W\d_]*(?:[^:：]{{1,40}}[:：][\W_]*)?{_HOLE}[\W_]*")
_HOLE_FIRST = re.compile(rf"[-*+#\d. ]*{_HOLE}[*_]*[:：]")
_HOLE_AS_NAME = re.compile(rf"^#|^[\W_]*(?:{cues.INTRODUCTION}) ?[*_]*{_HOLE}", re.I)


def check_size(file: str, text: str) -> None:
    if len(text) > MAX_TEXT or text.count("\n") > _MAX_LINES:
        raise PersonaError(
            f"{file} has more than {MAX_TEXT:,} characters or {_MAX_LINES:,} lines; shorten it."
        )


def clean_markdown(file: str, text: str, *, is_form: bool = False) -> tuple[str, list[str]]:
    """The text that is meant, and the placeholders that were dropped.

    Brackets also mark slots in a reply format, which the model needs. So all of them go only
    in a form, or in a file that has a plain placeholder such as [Your Name].
    """
    check_size(file, text)
    lines = _without_markup(text)
    is_form = is_form or any(_marks_template(line) for line, is_code in lines if not is_code)
    kept, dropped = [], []
    for line, is_code in lines:
        if is_form and not is_code:
            rest, found = _without_placeholders(line)
            dropped += found
            if rest is None:
                continue
            line = rest
        kept.append(line)
    return "\n".join(kept).strip(), dropped


def _without_markup(text: str) -> list[tuple[str, bool]]:
    """Each line, and whether it is fenced code, where everything stays."""
    lines = []
    fence, in_comment = "", False
    comments_left = text.count("-->")
    for line in text.split("\n"):
        comments_left -= line.count("-->")
        mark = None if in_comment else _FENCE.match(line)
        if fence or mark:
            lines.append((line.rstrip(), True))
            if mark:
                fence = ("" if mark[1].startswith(fence) else fence) if fence else mark[1]
            continue
        rest, in_comment = _without_comments(line, in_comment, comments_left > 0)
        rest = _WRAPPER.sub(lambda tag: " " * tag[0].lower().startswith("<br"), rest).rstrip()
        if rest.lstrip().startswith("#"):
            rest = rest.lstrip()
        if rest or (lines and lines[-1][0]):
            lines.append((rest, False))
    return lines


def _without_comments(line: str, in_comment: bool, closes_later: bool) -> tuple[str, bool]:
    kept: list[str] = []
    position = 0
    while True:
        if in_comment:
            end = line.find("-->", position)
            if end < 0:
                # A comment that is never closed must not swallow the rules after it.
                return "".join(kept) + ("" if closes_later else line[position:]), closes_later
            position = end + 3
        match = _COMMENT_OR_CODE.search(line, position)
        if not match:
            return "".join(kept) + line[position:], False
        in_comment = match[0] == "<!--"
        kept.append(line[position : match.start() if in_comment else match.end()])
        position = match.end()


def _is_placeholder(bracketed: str) -> bool:
    return bool(cues.PLACEHOLDER.match(bracketed.strip("[](){}<>（）*_ "))) and not _MACRO.match(
        bracketed
    )


def _marks_template(line: str) -> bool:
    holed = _BRACKETS.sub(lambda match: _HOLE if _is_placeholder(match[0]) else match[0], line)
    return (
        _HOLE in holed
        and len(holed) < 300
        and bool(_ONLY_HOLE.fullmatch(holed) or _HOLE_AS_NAME.match(holed))
    )


def _without_placeholders(line: str) -> tuple[str | None, list[str]]:
    found = []

    def hole(match: re.Match[str]) -> str:
        if match[0][0] != "[" and not _is_placeholder(match[0]):
            return match[0]
        found.append(match[0])
        return _HOLE

    holed = _BRACKETS.sub(hole, line)
    if line.strip() in ("- ...", "- …", "-"):
        return None, []
    if not found:
        return line, []
    if len(holed) < 300 and (_ONLY_HOLE.fullmatch(holed) or _HOLE_FIRST.match(holed)):
        return None, found
    if sum(char.isalpha() for char in holed) < 8:
        return None, found
    # A real sentence keeps its brackets, unless they plainly ask to be filled in.
    found = [each for each in found if each[0] == "[" and _is_placeholder(each)]
    unfilled = set(found)
    return _BRACKETS.sub(lambda match: "…" if match[0] in unfilled else match[0], line), found
