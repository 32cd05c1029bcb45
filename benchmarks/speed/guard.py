"""CPU time of the guard's hook from start to exit, as a ratio to `python -c pass`.

It runs in a new, empty virtual environment with the guard compiled, as an installer leaves it.
Packages that slow every start of Python would otherwise flatter the ratio.
"""

import compileall
import json
import shutil
import subprocess
import tempfile
import venv
from functools import partial
from pathlib import Path

import ipse
from benchmarks.harness import figures, options
from benchmarks.speed import timing

SCRIPT = "import re, sys; from ipse.guard.hook import main; sys.exit(main())"
# Each command is only text for the guard. The number is the exit code that it must give.
CASES = {
    "allowed": ('cd src && grep -rn "TODO" . | head -20 > /tmp/todo.txt', 0),
    "denied": ("sudo sh -c 'ls; git push --force'", 2),
}


def install(folder: Path) -> str:
    venv.create(folder, symlinks=True)
    source = Path(ipse.__file__).parent
    package = next(folder.glob("lib/*/site-packages")) / "ipse"
    shutil.copytree(source / "guard", package / "guard")
    shutil.copy(source / "__init__.py", package)
    compileall.compile_dir(package, quiet=1)
    return str(folder / "bin/python")


def start(python: str, script: str, command: str, code: int) -> None:
    event = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}}).encode()
    done = subprocess.run([python, "-c", script], input=event, capture_output=True, env={})
    if done.returncode != code:
        raise SystemExit(f"Exit code {done.returncode}, not {code}: {done.stderr.decode()}")


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__)
    options.add_sizes(parser, rounds=(30, 600))
    args = options.parse(parser, argv)
    cases = {
        "`python -c pass`": ("pass", "", 0),
        "`import json, tomllib`": ("import json, tomllib", "", 0),
        **{f"The hook, call {name}": (SCRIPT, *case) for name, case in CASES.items()},
    }
    with tempfile.TemporaryDirectory() as folder:
        python = install(Path(folder))
        runs = {name: partial(start, python, *case) for name, case in cases.items()}
        figures.report(f"CPU time over {args.rounds} rounds", timing.compare(runs, args.rounds))
