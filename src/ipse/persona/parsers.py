"""Bytes to text, JSON and YAML, within limits."""

import codecs
import json
import re
import unicodedata
from typing import Any

import yaml

from ipse.errors import PersonaError

MAX_TEXT = 1_000_000
MAX_FRONT_MATTER = 64_000
MAX_DEPTH = 20

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CODE_PAGES = ["cp1251", "koi8_r", "cp1253", "cp932", "euc_jp", "gb18030", "big5", "cp949"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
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
    """The text of a file, and a warning if its encoding had to be guessed."""
    encoding = _unicode_encoding(data)
    warnings = []
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        guess = None if encoding or b"\0" in data else _code_page(data[:MAX_TEXT])
        if guess is None:
            raise _not_text(file) from None
        text = data.decode(guess, errors="replace")
        warnings.append(f"{file} is not valid UTF-8 and was read as {guess}; save it as UTF-8.")
    if _CONTROL.search(text.rstrip("\0\x1a")):
        raise _not_text(file)
    return tidy(text), warnings


def codec_of(data: bytes) -> str:
    """The codec that `decode` reads this with, in the form that keeps any byte order mark."""
    if (encoding := _unicode_encoding(data)) in ("utf-16", "utf-32"):
        return f"{encoding}-{'le' if data.startswith(codecs.BOM_UTF16_LE) else 'be'}"
    try:
        data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        encoding = encoding or _code_page(data[:MAX_TEXT])
    return encoding or "utf-8"


def _not_text(file: str) -> PersonaError:
    return PersonaError(f"{file} is binary or damaged; give UTF-8 text or a character card.")


def _unicode_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:400]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) <= len(head) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _code_page(data: bytes) -> str | None:
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", data)]
    damaged = data.decode("utf-8", errors="replace")
    if sum(ord(char) > 127 for char in damaged) > 5 * damaged.count("\ufffd"):
        return "utf-8"
    # Accents in Western text stand alone, and statistical detection often misreads them.
    if sum(run for run in runs if run > 2) < sum(runs) / 4:
        return "cp1252"
    import charset_normalizer  # Slow to load, and few files need it.

    best = charset_normalizer.from_bytes(data, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else None


def load_json(file: str, text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON (line {error.lineno}: {error.msg})"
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
