"""Running `ipse`. A process of its own costs a second, so most tests do without one."""

import logging
import subprocess
import sys
from contextlib import chdir, contextmanager
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from ipse.cli import main


@contextmanager
def loggers_restored():
    """A command sets up logging, which must not outlast it."""
    named = map(logging.getLogger, ("ipse", "ipse.drift", "ipse.server"))
    saved = [(each, each.level, each.handlers[:], each.propagate) for each in named]
    try:
        yield
    finally:
        for each, level, handlers, propagate in saved:
            each.setLevel(level)
            each.handlers, each.propagate = handlers, propagate


def run_here(arguments, stdin, folder):
    with (
        chdir(folder),
        loggers_restored(),
        patch.object(sys, "argv", ["ipse", *arguments]),
        CliRunner().isolation(stdin) as streams,
    ):
        # What the command logs is on its stderr, and must not pass for the test's own in `caplog`.
        logging.getLogger("ipse").propagate = False
        with pytest.raises(SystemExit) as stopped:
            main()
        stdout, stderr = (stream.getvalue().decode() for stream in streams[:2])
    return subprocess.CompletedProcess(arguments, stopped.value.code or 0, stdout, stderr)


def run_apart(arguments, stdin, folder):
    command = [sys.executable, "-m", "ipse", *arguments]
    return subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", cwd=folder, timeout=600
    )
