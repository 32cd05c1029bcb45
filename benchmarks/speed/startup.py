"""CPU time to start ipse, as a ratio to `python -c pass`."""

import os
import resource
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


def cpu_seconds(arguments: list[str], home: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"IPSE_HOME": home}
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__)
    options.add_sizes(parser, rounds=(10, 100))
    args = options.parse(parser, argv)
    with tempfile.TemporaryDirectory() as home:
        timers = {f"`{name}`": partial(cpu_seconds, each, home) for name, each in COMMANDS.items()}
        figures.report(f"CPU time over {args.rounds} rounds", timing.compare(timers, args.rounds))
