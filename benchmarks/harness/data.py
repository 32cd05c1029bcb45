"""Data sets: from the folder that --data names, or else from their public sources."""

import argparse
import csv
import json
import sys
import zipfile
from functools import partial
from pathlib import Path

import httpx2

from benchmarks.harness.sources import SOURCES, Reshape, Row, Source
from ipse import InputError

HOST = "https://raw.githubusercontent.com"
_BY_HAND = "or name a folder that holds the data with --data"


def rows(name: str, args: argparse.Namespace) -> list[Row]:
    """The rows of NAME.jsonl, each with at least the fields that its source lists."""
    source = SOURCES[name]
    path = (args.data or args.work / "data") / f"{name}.jsonl"
    if not path.is_file():
        if not source.reshape:
            raise InputError(
                f"{source.title} cannot be fetched; name a folder that holds {path.name} with "
                "--data. docs/measured/README.md gives its rows."
            )
        if args.data:
            raise InputError(f"{path} does not exist; leave --data out to fetch {source.title}.")
        _keep(_fetch(source, source.reshape), path)
    return _read(path, source.fields)


def _read(path: Path, fields: tuple[str, ...]) -> list[Row]:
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


def _fetch(source: Source, reshape: Reshape) -> list[Row]:
    print(
        f"Fetching {source.title} from {source.repo}. Licence: {source.licence}.", file=sys.stderr
    )
    try:
        with httpx2.Client(follow_redirects=True, timeout=httpx2.Timeout(60, connect=10)) as client:
            made = list(reshape(partial(_download, client, source)))
        if not made:
            raise ValueError("no rows")
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, csv.Error, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source.title} arrived damaged or in an unknown layout ({error!r}); "
            f"run again, {_BY_HAND}."
        ) from error
    return made


def _keep(made: list[Row], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_text("".join(json.dumps(row) + "\n" for row in made), encoding="utf-8")
    unfinished.replace(path)


def _download(client: httpx2.Client, source: Source, file: str) -> bytes:
    url = f"{HOST}/{source.repo}/{source.commit}/{file}"
    try:
        response = client.get(url)
    except httpx2.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise InputError(f"Cannot fetch {url} ({cause}); check the network, {_BY_HAND}.") from error
    if response.is_error:
        raise InputError(f"{url} answered {response.status_code}; try again later, {_BY_HAND}.")
    return response.content
