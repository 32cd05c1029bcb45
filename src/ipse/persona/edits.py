"""Small edits to a persona's files, which leave every other byte as it was."""

import json
import re
from collections.abc import Iterator

import yaml

from ipse.errors import PersonaError
from ipse.persona.front_matter import field_of, split_front_matter
from ipse.persona.parsers import codec_of, decode, one_line

_LINE_END = re.compile(r"\r\n|\n|\r")
_FENCE = re.compile(r"(?:\A\ufeff?|(?<=[\r\n]))[ ]*(?:---|\.\.\.)[ \t]*(?:\r\n|\n|\r|\Z)")


def add_line(file: str, data: bytes, line: str) -> bytes:
    text = _text(file, data)
    end = _line_end(text)
    gap = "" if text.lstrip("\ufeff")[-1:] in "\r\n" else end
    return _bytes(file, data, f"{text}{gap}{line}{end}")


def remove_line(file: str, data: bytes, line: str) -> bytes:
    """The file without the last line that has this text."""
    lines = _text(file, data).splitlines(keepends=True)
    for place in reversed(range(len(lines))):
        if one_line(lines[place]) == one_line(line):
            mark = "\ufeff" * lines[place].startswith("\ufeff")
            return _bytes(file, data, "".join([*lines[:place], mark, *lines[place + 1 :]]))
    raise PersonaError(f"{file} no longer has that line as it was written; edit the file by hand.")


def set_number(file: str, data: bytes, group: str, key: str, value: float) -> bytes:
    """State `key` under `group` in the front matter, which is added if there is none."""
    text, number = _text(file, data), f"{value:g}"
    end = _line_end(text)
    whole = f"{group}:{end}  {key}: {number}{end}"
    fences = list(_FENCE.finditer(text))
    if not split_front_matter(file, decode(file, data)[0])[0]:
        start = int(text.startswith("\ufeff"))
        return _bytes(file, data, f"{text[:start]}---{end}{whole}---{end}{text[start:]}")
    by_hand = PersonaError(f"The front matter of {file} cannot be edited; set {key} by hand.")
    if len(fences) < 2:
        raise by_hand
    start, stop = fences[0].end(), fences[1].start()
    try:
        root = yaml.compose(text[start:stop], yaml.SafeLoader)
    except yaml.YAMLError:
        raise by_hand from None
    if not isinstance(root, yaml.MappingNode):
        raise by_hand
    holder = next((node for name, node in _pairs(root) if field_of(name) == group), None)
    if holder is None:
        edit = None if root.flow_style else (stop - start, stop - start, whole)
    elif group == "traits":
        edit = _in_traits(holder, key, number)
    else:
        edit = _in_group(holder, key, number, end)
    if edit is None:
        raise by_hand
    first, last, new = edit
    return _bytes(file, data, text[: start + first] + new + text[start + last :])


_Edit = tuple[int, int, str]


def _in_group(holder: yaml.Node, key: str, number: str, end: str) -> _Edit | None:
    for name, node in _pairs(holder):
        if field_of(name) == key:
            return _replacing(node, number if node.value else f" {number}")
    if not isinstance(holder, yaml.MappingNode) or not holder.value:
        return None
    first = holder.value[0][0].start_mark
    gap = ", " if holder.flow_style else end + " " * first.column
    return first.index, first.index, f"{key}: {number}{gap}"


def _in_traits(holder: yaml.Node, dimension: str, number: str) -> _Edit | None:
    for entry in holder.value if isinstance(holder, yaml.SequenceNode) else [holder]:
        stated = dict(_pairs(entry))
        if entry.value == dimension:
            return _replacing(entry, f"{{{json.dumps(dimension)}: {number}}}")
        if dimension in stated:
            return _replacing(stated[dimension], number)
        if "dimension" in stated and stated["dimension"].value == dimension:
            return _replacing(stated["target"], number) if "target" in stated else None
    return None


def _replacing(node: yaml.Node, new: str) -> _Edit:
    return node.start_mark.index, node.end_mark.index, new


def _pairs(node: yaml.Node) -> Iterator[tuple[str, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        yield from ((str(name.value), value) for name, value in node.value)


def _line_end(text: str) -> str:
    found = _LINE_END.search(text)
    return found[0] if found else "\n"


def _text(file: str, data: bytes) -> str:
    """The file's exact characters, with any byte order mark."""
    codec = codec_of(data)
    text = data.decode(codec, "surrogateescape")
    if text.encode(codec, "surrogateescape") != data:
        raise PersonaError(f"Editing {file} would change other bytes of it; save it as UTF-8.")
    return text


def _bytes(file: str, like: bytes, text: str) -> bytes:
    try:
        return text.encode(codec_of(like), "surrogateescape")
    except UnicodeEncodeError:
        raise PersonaError(f"The encoding of {file} cannot hold that; save it as UTF-8.") from None
