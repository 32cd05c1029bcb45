"""The JSON entries of an export, read one at a time, since it may be larger than memory."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TextIO

from ipse.errors import InputError
from ipse.persona.parsers import codec_of, one_line

_MAX_ENTRY = 200_000_000
_MAX_UNPACKED = 20_000_000_000
_CHUNK = 1 << 20
_PADDING = "\0\x1a \t\n"

_WANTED = re.compile(r"(?:^|/)(?:conversations(?:-\d+)?\.json|[^/.][^/]*\.jsonl)$", re.IGNORECASE)
# All up to the next bracket outside a string, or up to a string that has not ended yet.
_FLAT = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)
_GAP = re.compile(r"[\s,]*+")
_SCALAR = re.compile(r'(?:[^"\[\]{},]++|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)


@dataclass(frozen=True)
class ExportFile:
    name: str
    size: int
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True)
class ExportEntry:
    """`fault` says why there is no `value`. `read` is how many bytes of the file are done."""

    place: str
    value: Any = None
    fault: str = ""
    read: int = 0


class _UnreadableRest(Exception):
    """Nothing after this point of a file can be read."""


@contextmanager
def members(path: Path) -> Iterator[list[ExportFile]]:
    """The file itself, or the files of conversations in a folder or a zip."""
    if path.is_dir():
        files = [file for file in sorted(path.rglob("*")) if _WANTED.search(file.as_posix())]
        yield _some(path, [_on_disk(file) for file in files if file.is_file()])
        return
    if not path.is_file():
        raise InputError(f"There is no file or folder at {path}; check the path.")
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if not is_zip:
        yield [_on_disk(path)]
        return
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        raise InputError(f"{path} is a damaged or unfinished zip; download it again.") from None
    with archive:
        inside = [info for info in archive.infolist() if _WANTED.search(info.filename)]
        if any(info.flag_bits & 1 for info in inside):
            raise InputError(f"{path} has a password; unpack it, and give the folder.")
        if sum(info.file_size for info in inside) > _MAX_UNPACKED:
            raise InputError(
                f"{path} unpacks to over {_MAX_UNPACKED // 10**9} GB; give it in parts."
            )
        found = [ExportFile(i.filename, i.file_size, partial(archive.open, i)) for i in inside]
        yield _some(path, sorted(found, key=lambda member: member.name))


def entries(member: ExportFile) -> Iterator[ExportEntry]:
    """The elements of an array, the lines of JSON Lines, or the one object that the file holds."""
    number = 0
    try:
        with member.open() as raw:
            head = raw.read(1 << 16)
            raw.seek(0)
            # Cut at a quote, so that half a character is not taken for another encoding.
            codec = codec_of(head[: head.rfind(b'"') + 1] or head)
            for number, text in enumerate(_texts(io.TextIOWrapper(raw, codec, "replace")), 1):
                yield _entry(f"{member.name}, entry {number}", text, raw.tell())
    except _UnreadableRest as error:
        yield ExportEntry(f"{member.name}, from entry {number + 1} on", fault=str(error))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        fault = f"the zip is damaged ({one_line(str(error))[:80]}); download it again"
        yield ExportEntry(f"{member.name}, from entry {number + 1} on", fault=fault)


def _entry(place: str, text: str, read: int) -> ExportEntry:
    try:
        return ExportEntry(place, json.loads(text, strict=False), read=read)
    except (ValueError, RecursionError):
        return ExportEntry(place, fault="it is not valid JSON", read=read)


def _texts(file: TextIO) -> Iterator[str]:
    while (first := file.read(1)).isspace() or first == "\ufeff":
        pass
    if first == "[":
        yield from _elements(file)
    elif first != "{":
        raise _UnreadableRest("it is not JSON" if first else "it is empty")
    else:
        yield from _objects(first + _within_limit(file.readline(_MAX_ENTRY)), file)


def _objects(line: str, file: TextIO) -> Iterator[str]:
    """The lines of JSON Lines, or the whole file if its first line leaves an object open."""
    if line.rstrip().endswith(("{", "[", ",")):
        yield line + _within_limit(file.read(_MAX_ENTRY))
        return
    yield line
    while line := _within_limit(file.readline(_MAX_ENTRY)):
        if line.strip(_PADDING):
            yield line


def _elements(file: TextIO) -> Iterator[str]:
    """The text of each element of an array, cut by brackets so that an invalid one spoils none."""
    text, start, at, depth = "", 0, 0, 0
    while True:
        if not depth:
            start = _end(_GAP, text, start)
        at = _end(_FLAT, text, at) if depth else _end(_SCALAR, text, start)
        if at == len(text) or text[at] == '"':
            # As much again each time, or a long string would be scanned over and over.
            more = file.read(max(_CHUNK, len(_within_limit(text[start:]))))
            if not more:
                raise _UnreadableRest("the file is cut off; export it again")
            text, start, at = text[start:] + more, 0, at - start
        elif not depth and at > start:
            yield text[start:at]
            start = at
        elif text[at] in "[{":
            depth, at = depth + 1, at + 1
        elif depth:
            depth, at = depth - 1, at + 1
            if not depth:
                yield text[start:at]
                start = at
        else:
            if (text[at + 1 :] + file.read(_CHUNK)).strip(_PADDING):
                raise _UnreadableRest("its brackets do not match; export it again")
            return


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _within_limit(text: str) -> str:
    if len(text) >= _MAX_ENTRY:
        raise _UnreadableRest(
            f"an entry has over {_MAX_ENTRY:,} characters; split it, or give an array"
        )
    return text


def _on_disk(file: Path) -> ExportFile:
    return ExportFile(file.name, file.stat().st_size, lambda: file.open("rb"))


def _some(path: Path, found: list[ExportFile]) -> list[ExportFile]:
    if not found:
        raise InputError(
            f"{path} holds no conversations.json and no .jsonl chat; name the file itself, and"
            " unpack any zip inside it first."
        )
    return found
