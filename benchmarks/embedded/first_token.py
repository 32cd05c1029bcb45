"""Time from starting `ipse chat wren` to the first token, without and with the persona's cache.

The message is piped in, so the time includes Python's start and loading both models, and the user
takes no time to type. The two starts take turns, and the model's file is in memory for both.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.embedded.first_chat import people
from benchmarks.harness import figures, options
from benchmarks.harness.serve import USUAL_MODEL
from ipse import ModelError, Soul
from ipse.models import prompt_cache
from ipse.models.download import cache_dir
from ipse.models.embedded import EmbeddedModel

# Notes are never cached, so the more of them a message gets, the less the cache can save.
MESSAGES = {
    "A greeting, with no notes": ("Hello again!", "untold"),
    "A greeting, with the user's name": ("Hello again!", "told"),
    "A question, with all that they told": ("Where do I work?", "told"),
}


def wait(message: str, model: str, home: Path, cache: Path) -> float:
    """Seconds to the reply's first byte. The turn is then abandoned, so the home stays as it is."""
    command = [sys.executable, "-m", "ipse", "chat", "wren", "--model", model, "--home", str(home)]
    environment, pipe = os.environ | {"IPSE_CACHE": str(cache)}, subprocess.PIPE
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, bufsize=0) as chat:
        chat.stdin.write(f"{message}\n".encode())
        first, seconds = chat.stdout.read(1), time.perf_counter() - started
        chat.kill()
    if not first:
        raise ModelError(f"{model} gave no reply.")
    return seconds


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__)
    parser.add_argument("--model", default=USUAL_MODEL, help="an embedded model")
    options.add_sizes(parser, rounds=(2, 10))
    args = options.parse(parser, argv)
    EmbeddedModel(args.model, None).installed()
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache")
        with Soul.open("wren", home=Path(folder, "told")) as soul:
            for said in people("development")[0]["told"]:
                soul.conversation(id="first").observe(said, "I see, friend.")
        cache.mkdir()
        for each in set(cache_dir().iterdir()) - {prompt_cache.folder()}:
            (cache / each.name).symlink_to(each)
        wait("Hi", args.model, Path(folder, "untold"), cache)
        rows = []
        for name, (message, which) in MESSAGES.items():
            home, cold, warm = Path(folder, which), [], []
            for _ in range(args.rounds):
                shutil.rmtree(cache / prompt_cache.folder().name)
                cold.append(wait(message, args.model, home, cache))
                warm.append(wait(message, args.model, home, cache))
            ratios = [first / second for first, second in zip(cold, warm, strict=True)]
            spread = f"{statistics.median(ratios):.1f} ({min(ratios):.1f}–{max(ratios):.1f})"
            rows.append(
                (name, *(f"{statistics.median(each):.1f}" for each in (cold, warm)), spread)
            )
    figures.conclude(
        f"{args.model}, medians of {args.rounds} rounds",
        figures.table(["First message", "Cold, s", "Cached, s", "Times sooner (range)"], rows),
    )
