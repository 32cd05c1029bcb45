"""Approving, editing, rejecting and undoing proposals."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ipse import inputs, persona
from ipse.agent import versions
from ipse.agent.agent import Agent
from ipse.agent.files import write_atomically
from ipse.errors import InputError, PersonaError
from ipse.persona import LESSONS
from ipse.persona.parsers import one_line
from ipse.reflection import changes
from ipse.reflection.changes import Files
from ipse.store import drift, reflection, souls
from ipse.store.reflection import Proposal, Status

_MAX_LESSON = 1000


def every(agent: Agent) -> list[Proposal]:
    return reflection.proposals(agent.db, agent.id)


def find(agent: Agent, proposal_id: str, *wanted: Status) -> Proposal:
    """A proposal by its id, or by enough of its start."""
    start = inputs.identifier(proposal_id, "The id").strip().lower()
    found = [p for p in every(agent) if p.id.startswith(start)]
    if len(found) != 1:
        which = "Several proposals start with" if found else "There is no proposal"
        raise InputError(f"{which} {proposal_id}; `ipse proposals list --all` shows their ids.")
    if wanted and found[0].status not in wanted:
        raise InputError(f"Proposal {found[0].id} is {found[0].status}, not {wanted[0]}.")
    return found[0]


def files_now(agent: Agent) -> dict[str, bytes]:
    agent.identity.current()
    if agent.identity.fault:
        raise PersonaError(agent.identity.fault)
    return _version(agent, None)


def difference(agent: Agent, proposal: Proposal) -> str:
    """What it did, or what it would do to the files as they are now."""
    if proposal.applied_in:
        before, after = (_version(agent, proposal.applied_in - back) for back in (1, 0))
    else:
        before = files_now(agent)
        after = changes.applied(before, proposal)
    path = souls.get(agent.db, agent.id).path
    labels = {LESSONS: persona.lessons_path(Path(path)).name} if path else {}
    return changes.difference(before, after, labels)


def approve(
    agent: Agent, proposal_id: str, by: Literal["owner", "reflection"] = "owner"
) -> Proposal:
    """The owner may also change their mind about one that they rejected or undid."""
    allowed: list[Status] = ["pending", "rejected", "undone"] if by == "owner" else ["pending"]
    files = files_now(agent)
    with agent.db.transaction():
        proposal, digest = find(agent, proposal_id, *allowed), souls.digest_of(files)
        if by != "owner" and proposal.needs_owner:
            raise InputError("It now waits for the owner.")
        if proposal.base_digest == digest or proposal.status != "pending":
            version = _write(agent, proposal, files, changes.applied(files, proposal))
            decided = {"decided_at": time.time(), "decided_by": by, "remark": "", "undone_in": None}
            return reflection.update(
                agent.db, proposal, status="applied", applied_in=version, **decided
            )
        reflection.update(agent.db, proposal, base_digest=digest, needs_owner=True)
    raise InputError(
        f"The persona was edited after {proposal.id} was proposed, so nothing was changed. See"
        " `ipse proposals show` for what it would do now, then approve it again."
    )


def edit(agent: Agent, proposal_id: str, text: str) -> Proposal:
    """Give a lesson other words, or a trait another value. It then waits for the owner."""
    files, text = files_now(agent), one_line(inputs.text(text, "The text"))
    with agent.db.transaction():
        proposal = find(agent, proposal_id, "pending")
        if proposal.kind == "trait":
            old = changes.value_of(agent.identity.last_seen.persona, proposal.text)
            new = replace(proposal, old_value=old, new_value=_share(proposal.text, text))
            if old in (None, new.new_value):
                raise InputError(f"That would leave {proposal.text} as it is; reject it instead.")
        elif 0 < len(text) <= _MAX_LESSON:
            new = replace(proposal, text=text)
        else:
            raise InputError(f"A lesson has 1 to {_MAX_LESSON:,} characters; reword it.")
        changes.applied(files, new)
        edited = {name: getattr(new, name) for name in ("text", "old_value", "new_value")}
        return reflection.update(
            agent.db, proposal, **edited, needs_owner=True, base_digest=souls.digest_of(files)
        )


def reject(agent: Agent, proposal_id: str) -> Proposal:
    with agent.db.transaction():
        proposal = find(agent, proposal_id, "pending")
        return reflection.update(
            agent.db, proposal, status="rejected", decided_at=time.time(), decided_by="owner"
        )


def undo(agent: Agent, proposal_id: str) -> Proposal:
    """The very bytes come back if the file was not touched since. Otherwise later edits stay."""
    files = files_now(agent)
    with agent.db.transaction():
        proposal = find(agent, proposal_id, "applied")
        assert proposal.applied_in
        before, after = (_version(agent, proposal.applied_in - back) for back in (1, 0))
        touched = {name for name in after if before.get(name) != after[name]}
        if all(files.get(name) == after[name] for name in touched):
            restored = {name: data for name, data in files.items() if name not in touched}
            restored |= {name: before[name] for name in touched & before.keys()}
        else:
            restored = changes.reverted(files, proposal)
        version = _write(agent, proposal, files, restored)
        decided = {"decided_at": time.time(), "decided_by": "owner"}
        return reflection.update(agent.db, proposal, status="undone", undone_in=version, **decided)


def _write(agent: Agent, proposal: Proposal, old: Files, new: Files) -> int:
    """Store the next version, and last of all change the one file that differs."""
    db, path = agent.db, agent.identity.location()
    on_disk = persona.read_files(path) if path else old
    if not old == on_disk == _version(agent, None):
        raise InputError("The persona is being edited, so nothing was changed; try again.")
    version = souls.add_version(db, agent.id, new, persona.parse(new).persona.name)
    reflection.rebase(db, agent.id, souls.digest_of(old), version.digest)
    if not proposal.topic.startswith("!"):
        # Or the drift loop would hold the agent to the voice that had the habit.
        drift.clear_voice(db, agent.id)
    if path:
        for name in (name for name in {*old, *new} if old.get(name) != new.get(name)):
            own = path / name if path.is_dir() else path
            target = persona.lessons_path(path) if name == LESSONS else own
            if name in new:
                write_atomically(target, new[name])
            else:
                target.unlink()
    return version.number


def _version(agent: Agent, number: int | None) -> dict[str, bytes]:
    return souls.files_of(agent.db, versions.numbered(agent, number))


def _share(trait: str, text: str) -> float:
    try:
        if 0 <= (value := round(float(text), 4)) <= 1:
            return value
    except ValueError:
        pass
    raise InputError(f"{trait} takes a number from 0 to 1, not {text!r:.40}.")
