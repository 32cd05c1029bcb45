"""Data sets: from the folder that --data names, or else from their public sources."""

import argparse
import csv
import json
import sys
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.sources import SOURCES, Source
from ipse import InputError

HOST = "https://raw.githubusercontent.com"
_BY_HAND = "or name a folder that holds the data with --data"


def rows(name: str, args: argparse.Namespace) -> list[dict[str, Any]]:
    """The rows of NAME.jsonl, each with at least the fields that its source lists."""
    if args.data and name not in SOURCES:
        return _read(args.data / f"{name}.jsonl", ())
    source = SOURCES[name]
    path = (args.data or args.work / "data") / f"{name}.jsonl"
    if not path.is_file():
        if args.data:
            raise InputError(f"{path} does not exist; leave --data out to fetch {source.title}.")
        _fetch(source, path)
    return _read(path, source.fields)


def _read(path: Path, fields: tuple[str, ...]) -> list[dict[str, Any]]:
    found = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        if not isinstance(row, dict) or not row.keys() >= set(fields):
            raise InputError(
                f"Line {number} of {path} is not a JSON object with {', '.join(fields)}; "
                "mend the file, or delete it and fetch it again."
            )
        found.append(row)
    if not found:
        raise InputError(f"{path} is empty; delete it and fetch it again.")
    return found


def _fetch(source: Source, path: Path) -> None:
    print(
        f"Fetching {source.title} from {source.repo}. Licence: {source.licence}.", file=sys.stderr
    )
    try:
        made = list(source.reshape(partial(_download, source)))
        if not made:
            raise ValueError("no rows")
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, csv.Error, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source.title} arrived damaged or in an unknown layout ({error!r}); "
            f"run again, {_BY_HAND}."
        ) from error
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_text("".join(json.dumps(row) + "\n" for row in made), encoding="utf-8")
    unfinished.replace(path)


def _download(source: Source, file: str) -> bytes:
    import httpx2

    url = f"{HOST}/{source.repo}/{source.commit}/{file}"
    try:
        response = httpx2.get(url, follow_redirects=True, timeout=httpx2.Timeout(60, connect=10))
    except httpx2.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise InputError(f"Cannot fetch {url} ({cause}); check the network, {_BY_HAND}.") from error
    if response.is_error:
        raise InputError(f"{url} answered {response.status_code}; try again later, {_BY_HAND}.")
    return response.content
