"""When to send a reminder in advance to a model that keeps repeating a slip.

A correction can only follow a reply that was out of character. A model that holds the persona
never pays for more than that; one that keeps losing it is reminded for longer after each relapse.
"""

from typing import Any

from ipse.drift.state import State

_FIRST_GUARD, _LONGEST_GUARD = 2, 16
# A slip this long after the last reminder is no relapse.
_FORGIVEN_AFTER = 10


def after_slip(before: State) -> dict[str, Any]:
    """The fields of the state that a slip in the present turn changes."""
    since = _turns_unguarded(before)
    if since is None or since > _FORGIVEN_AFTER:
        guard = 0
    elif before.slipped_at == before.turns - 1:
        guard = before.guard
    else:
        guard = min(max(2 * before.guard, _FIRST_GUARD), _LONGEST_GUARD)
    return {"guard": guard, "slipped_at": before.turns}


def is_guarded(state: State) -> bool:
    """Whether the next request carries a reminder, though the last reply was in character."""
    since = _turns_unguarded(state)
    return since is not None and since <= 1 and state.guard > 0


def _turns_unguarded(state: State) -> int | None:
    return None if state.slipped_at is None else state.turns - state.slipped_at - state.guard
