"""`ipse reflect` and `ipse proposals`."""

import sys
from dataclasses import asdict
from typing import Any

import click

from ipse.agent.agent import Agent
from ipse.cli import options, terminal
from ipse.reflection import cycle, decisions, display
from ipse.store.reflection import Proposal
from ipse.text.dates import local_time

_SHOWN_TURNS, _SHOWN_CHARACTERS = 10, 200
_id = click.argument("proposal_id", metavar="ID")


@click.command()
@options.soul
@options.model
@options.task_model
@click.option("--engine", metavar="MODEL", help='A model to read the turns too, or "chat".')
@options.as_json
def reflect(source: str, home: str | None, as_json: bool, **settings: Any) -> None:
    """Review what happened since last time, consolidate memory, and propose changes.

    Local rules read the turns, and so does a model if one is named here or the agent has one.
    """
    if (settings["upstream"] or settings["model"]) and not settings["task_model"]:
        settings["engine"] = settings["engine"] or "chat"
    with options.open_agent(source, home, **settings) as agent:
        report = cycle.reflect(agent)
        ids = dict.fromkeys([*report.proposed, *report.applied])
        made = [p for p in decisions.every(agent) if p.id in ids]
        if as_json:
            terminal.show_json(asdict(report) | {"proposals": [_data(agent, p) for p in made]})
        else:
            _show_report(agent, report, made)
    for failure in report.failures:
        terminal.tell(failure)
    if report.failures:
        sys.exit(1)


@click.group()
def proposals() -> None:
    """Approve, edit, reject or undo what reflection proposed."""


@proposals.command("list")
@options.soul
@click.option("--all", "every", is_flag=True, help="The decided ones too: the agent's history.")
@options.as_json
def list_proposals(source: str, home: str | None, every: bool, as_json: bool) -> None:
    """List the proposals that are waiting."""
    with options.known_agent(source, home) as agent:
        found = decisions.every(agent)
        found = [each for each in found if every or each.status == "pending"]
        if as_json:
            terminal.show_json([_data(agent, each) for each in found])
        elif found:
            _show_table(found)
        else:
            terminal.hint("No proposal is waiting. `ipse reflect` looks for new ones.")


@proposals.command()
@options.soul
@_id
@options.as_json
def show(source: str, home: str | None, proposal_id: str, as_json: bool) -> None:
    """Show a proposal's diff, and the turns that support it."""
    with options.known_agent(source, home) as agent:
        proposal = decisions.find(agent, proposal_id)
        data = _data(agent, proposal)
    if as_json:
        terminal.show_json(data)
        return
    terminal.show(f"{proposal.id} ({proposal.status}): {_summary(proposal)}")
    terminal.show(f"{proposal.reason} {data['remark']}".strip())
    terminal.show(f"\n{data['diff']}")
    for turn in data["turns"][-_SHOWN_TURNS:]:
        who = turn["user"] or "the owner"
        terminal.show(f"\n{terminal.when(turn['at'])}, {who}, conversation {turn['conversation']}")
        for speaker, key in (("agent", "reply_before"), ("user", "said"), ("agent", "reply")):
            if turn[key]:
                terminal.show(f"  {speaker}: {terminal.one_line(turn[key])[:_SHOWN_CHARACTERS]}")
    if (earlier := len(data["turns"]) - _SHOWN_TURNS) > 0:
        terminal.hint(f"--json also has the {earlier} earlier turns.")


@proposals.command()
@options.soul
@_id
def approve(source: str, home: str | None, proposal_id: str) -> None:
    """Apply a proposal to the persona's files."""
    with options.known_agent(source, home) as agent:
        proposal = decisions.approve(agent, proposal_id)
        terminal.show(decisions.difference(agent, proposal))
        undo = f"ipse proposals undo {agent.handle} {proposal.id}"
    terminal.hint(f"Applied as version {proposal.applied_in}. To undo: {undo}")


@proposals.command()
@options.soul
@_id
@click.argument("text")
def edit(source: str, home: str | None, proposal_id: str, text: str) -> None:
    """Replace a waiting lesson's words, or a trait's new value, with TEXT."""
    with options.known_agent(source, home) as agent:
        terminal.show(decisions.difference(agent, decisions.edit(agent, proposal_id, text)))
    terminal.hint("Edited. It takes effect when it is approved.")


@proposals.command()
@options.soul
@_id
def reject(source: str, home: str | None, proposal_id: str) -> None:
    """Turn a proposal down. It is not proposed again, in any words."""
    with options.known_agent(source, home) as agent:
        terminal.show(f"Rejected {decisions.reject(agent, proposal_id).id}.")


@proposals.command()
@options.soul
@_id
def undo(source: str, home: str | None, proposal_id: str) -> None:
    """Take an applied proposal out again, and keep any other edits."""
    with options.known_agent(source, home) as agent:
        proposal = decisions.undo(agent, proposal_id)
    terminal.show(f"Undid {proposal.id}, as version {proposal.undone_in}.")


def _show_report(agent: Agent, report: cycle.ReflectionReport, made: list[Proposal]) -> None:
    read = f"Reviewed {report.turns} new turns"
    if report.read_by_model is not None:
        over = f" and skipped {report.skipped_by_model}" * bool(report.skipped_by_model)
        read += f"; the model read {report.read_by_model}{over}"
    memory = ", ".join(f"{count} {name}" for name, count in report.memory.items())
    terminal.show(f"{read}. Memory: {memory}. Users' own preferences noted: {report.preferences}.")
    for reason in report.withheld:
        terminal.show(reason)
    if made:
        _show_table(made)
        terminal.hint(
            f"For the diff and the turns: ipse proposals show {agent.handle} {made[0].id}"
        )
    elif agent.settings.evolution == "off":
        terminal.show("Evolution is off, so nothing is proposed.")
    elif not report.failures:
        terminal.show("Nothing new to propose.")


def _show_table(found: list[Proposal]) -> None:
    rows = (
        (
            p.id,
            terminal.when(p.decided_at or p.proposed_at),
            p.status,
            p.decided_by or "-",
            _summary(p),
        )
        for p in found
    )
    terminal.show_table(["ID", "AT", "STATUS", "BY", "CHANGE"], rows)


def _summary(proposal: Proposal) -> str:
    if proposal.kind == "lesson":
        return proposal.text
    return f"{proposal.text}: {proposal.old_value:g} → {proposal.new_value:g}"


def _data(agent: Agent, proposal: Proposal) -> dict[str, Any]:
    proposal, diff = display.with_diff(agent, proposal)
    turns = [asdict(turn) for turn in display.support(agent, proposal)]
    data: dict[str, Any] = asdict(proposal) | {"diff": diff, "turns": turns}
    data |= {name: data[name] and local_time(data[name]) for name in ("proposed_at", "decided_at")}
    del data["soul_id"], data["base_digest"], data["topic"]
    return data
