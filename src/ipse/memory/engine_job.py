"""The job in which a cognitive engine reads a turn again, and may add facts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ipse.errors import AnswerError, ContextOverflowError
from ipse.memory import cognition, fact_store, learner
from ipse.memory.state import AgentMemory
from ipse.models.ask import Ask
from ipse.store import memories
from ipse.store.conversations import Thread
from ipse.store.turns import Turn


def think(
    memory: AgentMemory, ask: Ask, thread: Thread, turn: Turn, feeling: learner.Feeling
) -> Callable[[], None] | None:
    """Ask the engine, and return the step that stores its facts."""
    if turn.replaced:
        return None
    local = learner.extract(memory, thread, turn, feeling)
    temper = learner.temper(memory, feeling)
    try:
        found = cognition.reread(ask, local, at=turn.at, temper=temper, user=thread.speaker.key)
    except (AnswerError, ContextOverflowError) as error:
        message = f"The engine set turn {turn.id} aside, so the local reading stands. {error}"
        return partial(memory.notices.tell, "engine", message, thread.user)
    added = replace(found, facts=found.facts[len(local.facts) :], remarks=())
    drafts = learner.draft(memory, thread, turn, added, feeling).drafts

    def store() -> None:
        # Each takes the place of its remark, so what was forgotten or corrected meanwhile stays so.
        db = memory.db
        remarks = {record.text: record for record in memories.from_turn(db, turn.id)}
        for draft, words in drafts:
            if (remark := remarks.get(words)) and remark.status != "superseded":
                learner.withdraw(db, remark, turn.id)
                fact = fact_store.file(memory, draft, (turn.id, words))
                # A caller may hold the remark's id, to forget it by.
                if fact.id == draft.id and not memories.with_id(db, memory.soul_id, remark.id):
                    memories.update(db, fact, id=remark.id)

    return store
