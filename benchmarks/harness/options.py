"""Options that mean the same in every benchmark."""

import argparse
import sys
from pathlib import Path


def parser(
    doc: str | None, *, model: bool = False, data: bool = False, peers: bool = False
) -> argparse.ArgumentParser:
    """`doc` is the benchmark's docstring. The switches say what it needs."""
    made = argparse.ArgumentParser(
        prog=" ".join(["python -m benchmarks", *sys.argv[1:2]]),
        description=doc,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = made.add_argument
    add("--work", type=Path, default=Path(".benchmarks"), help="keeps finished work, to resume")
    add("--seed", type=int, default=0)
    if model:
        add("--upstream", metavar="URL", help="an endpoint; left out, the embedded model answers")
        add("--model", metavar="NAME", help="the endpoint's model, an embedded one or a GGUF file")
        add("--jobs", type=count, default=8, help="requests in flight at once (default 8)")
    if data:
        add("--data", type=Path, metavar="FOLDER", help="holds the data; left out, it is fetched")
    if peers:
        add("--peers", metavar="PYTHON", help="a Python with peers/requirements.txt installed")
    return made


def add_sizes(made: argparse.ArgumentParser, **sizes: tuple[int, int]) -> None:
    """An option for each size, given as (what two cores do within an hour, the full size)."""
    made.add_argument("--full", action="store_true", help="the full size")
    for name, (usual, full) in sizes.items():
        made.add_argument(f"--{name}", type=count, help=f"default {usual:,}; with --full {full:,}")
    made.set_defaults(sizes=sizes)


def parse(made: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    args = made.parse_args(argv)
    for name, (usual, full) in getattr(args, "sizes", {}).items():
        if getattr(args, name) is None:
            setattr(args, name, full if args.full else usual)
    return args


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)
