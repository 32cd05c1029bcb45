"""Output: data on stdout, messages on stderr, with control characters removed."""

import io
import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on stderr, and the function that tells it a step, the work done and its total."""
    from tqdm import tqdm  # Slow to load, and few commands need it.

    form, pause = "{l_bar}{bar:20}|", 0.1 if sys.stderr.isatty() else 30
    with tqdm(total=100, bar_format=form, mininterval=pause, miniters=0) as bar:

        def report(step: str, done: int, total: int) -> None:
            bar.set_description(step, refresh=False)
            bar.update((100 * done // total if total else 100) - bar.n)

        yield report


def set_up() -> None:
    logging.getLogger("ipse").handlers = [_StderrHandler(logging.WARNING)]
    # Readings have a quieter line of their own.
    logging.getLogger("ipse.drift").setLevel(logging.ERROR)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def show(text: str = "", *, end: str = "\n") -> None:
    click.echo(_CONTROL.sub("", text) + end, nl=False)


def tell(message: str) -> None:
    click.secho(f"ipse: {one_line(message)}", err=True, fg="yellow")


def hint(message: str) -> None:
    click.secho(one_line(message), err=True, dim=True)


def confirm(question: str) -> bool:
    """Ask yes or no. With no terminal the answer is no."""
    return sys.stdin.isatty() and click.confirm(question, err=True)


def show_json(data: Any) -> None:
    click.echo(json.dumps(data, ensure_ascii=False, indent=2, default=_as_text))


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. The last is left ragged, so it can be long."""
    table = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in table) for column in range(len(header) - 1)]
    for *cells, last in table:
        padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        show("  ".join([*padded, last]).rstrip())


def one_line(text: str) -> str:
    return _CONTROL.sub("", " ".join(text.split()))


def when(at: float | datetime) -> str:
    moment = at if isinstance(at, datetime) else datetime.fromtimestamp(at)
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
