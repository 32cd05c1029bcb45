"""The one command: `python -m benchmarks NAME [OPTIONS]`.

A benchmark is a module in a package here that defines `main(argv)`, and its name is the module's.
"""

import ast
import difflib
import importlib
import logging
import sys
from pathlib import Path

from ipse import IpseError

ROOT = Path(__file__).parent


def benchmarks() -> dict[str, Path]:
    """Found by reading, so that a listing imports none of them."""
    modules = sorted(
        path for path in ROOT.glob("*/*.py") if path.with_name("__init__.py").is_file()
    )
    return {
        path.stem.replace("_", "-"): path
        for path in modules
        if "\ndef main(argv" in path.read_text("utf-8")
    }


def listing() -> str:
    lines = ["usage: python -m benchmarks NAME [--help]"]
    package = ""
    for name, path in benchmarks().items():
        if path.parent.name != package:
            package = path.parent.name
            lines += ["", f"{package}:"]
        purpose = (ast.get_docstring(ast.parse(path.read_text("utf-8"))) or "").partition("\n")[0]
        lines.append(f"  {name:16}{purpose}")
    return "\n".join(lines)


def run(argv: list[str]) -> None:
    if not argv or argv[0] in ("-h", "--help"):
        print(listing())
        return
    known = benchmarks()
    if argv[0] not in known:
        near = difflib.get_close_matches(argv[0], known, n=1)
        hint = f"did you mean {near[0]}?" if near else "`python -m benchmarks` lists them."
        sys.exit(f"There is no benchmark {argv[0]!r}; {hint}")
    path = known[argv[0]]
    try:
        importlib.import_module(f"benchmarks.{path.parent.name}.{path.stem}").main(argv[1:])
    except IpseError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. What is finished is kept, and the same command goes on from there.")


if __name__ == "__main__":
    # Drift is what many of them provoke, and each alert would be a line among the figures.
    logging.getLogger("ipse.drift").setLevel(logging.ERROR)
    run(sys.argv[1:])
