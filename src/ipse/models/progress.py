"""What the user sees on stderr while a model is fetched or converted."""

import sys
from typing import Self


def announce(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def format_size(size: int) -> str:
    if size >= 10**9:
        return f"{size / 10**9:.1f} GB"
    return f"{size / 10**6:.0f} MB" if size >= 10**6 else f"{size / 10**3:.0f} kB"


class Progress:
    """One line that is redrawn on a terminal; anywhere else, a line for each quarter."""

    def __init__(self, total: int, done: int = 0) -> None:
        self._total = max(total, 1)
        self._done = done
        self._live = sys.stderr is not None and sys.stderr.isatty()
        self._step = self._current_step()
        self._drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        if self._drawn:
            announce("")

    def advance(self, size: int) -> None:
        self._done += size
        if self._current_step() <= self._step:
            return
        self._step = self._current_step()
        line = f"  {100 * self._done // self._total:3d}% of {format_size(self._total)}"
        self._drawn = self._live
        print(f"\r{line}" if self._live else line, end="" if self._live else "\n", file=sys.stderr)
        sys.stderr.flush()

    def _current_step(self) -> int:
        return (100 if self._live else 4) * self._done // self._total
