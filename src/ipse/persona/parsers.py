"""The readers of a user's file: bytes to text, and text to JSON or YAML, within limits."""

import json
import re
import unicodedata
from typing import Any

import yaml

from ipse.errors import PersonaError

MAX_TEXT = 1_000_000
MAX_FRONT_MATTER = 64_000
MAX_DEPTH = 20

# With all that it knows, chardet takes short Western text for rarer code pages.
_CODE_PAGES = (
    *("cp1252", "cp1251", "koi8-r", "cp1253"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\ufeff\u200b\ud800-\udfff\ufffe\uffff]"
)
_LINE_END = re.compile(r"\r{0,2}\n|[\r\x0b\x0c\x85\u2028\u2029]")


def tidy(text: str) -> str:
    """The same text whatever saved it: NFC, plain line ends and spaces, nothing invisible."""
    text = _INVISIBLE.sub("", _LINE_END.sub("\n", text)).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


def excerpt(value: object, limit: int = 60) -> str:
    """A value as a message may quote it."""
    text = one_line(str(value))
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit]}…"'


def decode(file: str, data: bytes) -> tuple[str, list[str]]:
    """The text of a file, and a warning if its encoding was guessed or it is damaged."""
    codec = codec_of(data)
    text = data.decode(codec, "replace")
    if control := _CONTROL.search(text.rstrip("\0\x1a")):
        line = text.count("\n", 0, control.start()) + 1
        raise PersonaError(
            f"{file} is binary or damaged: line {line} has the control character {control[0]!a}."
            " Remove that, or give a text file."
        )
    if codec.startswith("utf") and text.encode(codec) == data:
        return tidy(text), []
    return tidy(text), [f"{file} is not valid UTF-8 and was read as {codec}; save it as UTF-8."]


def codec_of(data: bytes) -> str:
    """The codec to read these bytes with, in the form that keeps a byte order mark."""
    unicode = json.detect_encoding(data)
    if unicode in ("utf-16", "utf-32"):
        return f"{unicode}-{'le' if data[0] == 0xFF else 'be'}"
    # For one stray byte, chardet would turn a whole file of UTF-8 into mojibake.
    text = data[:MAX_TEXT].decode("utf-8", "replace")
    if unicode != "utf-8" or 5 * text.count("\ufffd") <= len(_NOT_ASCII.findall(text)):
        return unicode.removesuffix("-sig")
    import chardet  # Slow to load, and few files need it.

    guess = chardet.detect(data, include_encodings=_CODE_PAGES, compat_names=False)
    return guess["encoding"] or unicode


def load_json(file: str, text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        is_early_end = text[: error.pos].rstrip()[-1:] + text[error.pos :][:1] in (",}", ",]")
        fault = "a comma stands before this closing bracket" if is_early_end else error.msg
        cause = f"is not valid JSON (line {error.lineno}: {fault})"
    except (RecursionError, ValueError):
        cause = "has JSON nested too deeply or a number too long"
    raise PersonaError(f"{file} {cause}; repair it or export it again.")


class TextLoader(yaml.SafeLoader):
    """Keeps scalars as written, so that the name `No` and the phrase `10:30` stay text."""


TextLoader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def load_yaml(file: str, text: str) -> Any:
    """Read front matter, whose first line is the second of its file."""
    try:
        cause = _yaml_excess(text)
        if cause is None:
            return yaml.load(text, TextLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = "is not valid YAML"
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            cause += f" (line {error.problem_mark.line + 2}: {one_line(str(error.problem))[:80]})"
    raise PersonaError(f"The front matter of {file} {cause}; correct it or remove it.")


def _yaml_excess(text: str) -> str | None:
    if len(text) > MAX_FRONT_MATTER:
        return f"is longer than {MAX_FRONT_MATTER:,} characters"
    depth = 0
    for event in yaml.parse(text, TextLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            return f"is nested more than {MAX_DEPTH} deep"
        if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
            return "uses a YAML alias or tag (quote any text that starts with * or !)"
    return None
