"""Bounds on the work for one call. A hook that times out lets the call run, so these deny first."""

MAX_CHARACTERS = 8_000_000
MAX_STEPS = 100_000
MAX_DEPTH = 32


class Unreadable(ValueError):
    """The call is malformed or over a limit, so it cannot be checked and is denied."""


class WorkLimit:
    """The steps left for one call. A step is a piece of a word, a value or a part of a path."""

    def __init__(self) -> None:
        self._steps = MAX_STEPS
        self._characters = MAX_CHARACTERS

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self._steps -= steps
        self._characters -= characters
        if self._steps < 0:
            raise Unreadable(f"it has over {MAX_STEPS:,} words, values and path parts; split it")
        if self._characters < 0:
            raise Unreadable(f"it comes to over {MAX_CHARACTERS:,} characters; split it")


def deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise Unreadable(f"it is nested over {MAX_DEPTH} levels deep; flatten it")
    return depth + 1
