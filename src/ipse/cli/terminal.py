"""Output: data on stdout, messages on stderr, with control characters removed."""

import io
import json
import logging
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Self

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


class Progress:
    """One bar that is redrawn on a terminal; anywhere else, a line for each tenth."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._shown = ("", 0)
        self._is_open = False

    def __call__(self, step: str, done: int, total: int) -> None:
        percent = 100 * done // total if total else 100
        now = step, percent if self._live else percent // 10
        if now != self._shown:
            self._shown, self._is_open = now, self._live and percent < 100
            line = f"{step}: {percent:3}% [{'#' * (percent // 5):-<20}]"
            click.echo(line + ("\r" if self._is_open else "\n"), err=True, nl=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        if self._is_open:
            click.echo(err=True)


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
