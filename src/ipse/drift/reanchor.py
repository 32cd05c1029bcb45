"""Re-anchoring: when probes find that the agent has slipped, each conversation is rebased once."""

import time

from ipse.drift.monitor import Monitor
from ipse.errors import StoreError
from ipse.store import injections, reanchorings
from ipse.store.database import Database
from ipse.store.notices import log
from ipse.store.turns import Turn

# For so long after an occasion, a conversation that is only starting is rebased too.
_NEW_CONVERSATIONS_SECONDS = 86_400


def ask_for_rebase(monitor: Monitor, occasion: str) -> None:
    """Asking again on the same occasion does nothing, in any process."""
    try:
        reanchorings.add(monitor.db, monitor.soul_id, occasion)
    except StoreError as error:
        log.warning("Conversations are not re-anchored yet. %s", error)


def is_due(monitor: Monitor, transcript: Database, head: Turn | None) -> bool:
    """Whether a request after `head` is to be rebased. It stays so if that is built again."""
    asked_at = reanchorings.latest(monitor.db, monitor.soul_id)
    if asked_at is None:
        return False
    if head is None:
        return time.time() < asked_at + _NEW_CONVERSATIONS_SECONDS
    # The turn whose tool call gave the occasion is stored after it, but was sent before.
    return (injections.stored_at(transcript, head.injection_id) or head.at.timestamp()) < asked_at
