"""CPU time to start ipse, as a ratio to `python -c pass`."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.harness import figures, options
from benchmarks.speed import timing

COMMANDS = {
    "python -c pass": ["-c", "pass"],
    "import ipse": ["-c", "import ipse"],
    "ipse --help": ["-m", "ipse", "--help"],
    "from ipse import Soul": ["-c", "from ipse import Soul"],
    "ipse show wren": ["-m", "ipse", "show", "wren"],
}


def start(arguments: list[str], home: str) -> None:
    environment = os.environ | {"IPSE_HOME": home}
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__)
    options.add_sizes(parser, rounds=(10, 100))
    args = options.parse(parser, argv)
    with tempfile.TemporaryDirectory() as home:
        runs = {f"`{name}`": partial(start, each, home) for name, each in COMMANDS.items()}
        figures.report(f"CPU time over {args.rounds} rounds", timing.compare(runs, args.rounds))
