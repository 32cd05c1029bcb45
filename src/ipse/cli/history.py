"""`ipse history` and `ipse events`."""

from dataclasses import asdict
from typing import Any

import click

from ipse.agent import transcript
from ipse.agent.agent import Agent
from ipse.cli import options, terminal
from ipse.speaker import Speaker, User
from ipse.text.dates import local_time
from ipse.turn import details


@click.command()
@options.soul
@click.argument("conversation", required=False)
@options.user
@options.as_json
def history(
    source: str, home: str | None, conversation: str | None, user: User, as_json: bool
) -> None:
    """List a user's conversations, or print one. Its JSON has what was injected and cut."""
    with options.known_agent(source, home) as agent:
        if conversation is None:
            _list(agent, Speaker.of(user), as_json)
            return
        path = transcript.whole(agent, Speaker.of(user), conversation)
        if as_json:
            terminal.show_json([_described(details.turn_detail(agent, turn)) for turn in path])
            return
        for turn in path:
            terminal.show(f"[{terminal.when(turn.at)}]")
            terminal.show(f"user> {turn.user_text}\nagent> {turn.reply_text}\n")


def _list(agent: Agent, speaker: Speaker, as_json: bool) -> None:
    rows: list[dict[str, Any]] = [
        {"id": t.id, "at": last.at, "scope": t.scope, "last": last.user_text[:60]}
        for t, last in transcript.last_turns(agent, speaker)
    ]
    if as_json:
        terminal.show_json(rows)
    else:
        cells = ((row["id"], terminal.when(row["at"]), row["scope"], row["last"]) for row in rows)
        terminal.show_table(["ID", "AT", "SCOPE", "LAST"], cells)


def _described(turn: details.TurnDetail) -> dict[str, object]:
    return {
        "turn": turn.id,
        "at": turn.at,
        "user": turn.user_text,
        "reply": turn.reply_text,
        "tool_calls": turn.tool_calls,
        "model": turn.model,
        "injected": turn.injected,
        "cuts": turn.cuts,
    }


@click.command()
@options.soul
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=50, show_default=True)
@options.as_json
def events(source: str, home: str | None, limit: int, as_json: bool) -> None:
    """Show the notices about SOUL, whichever process raised them."""
    with options.known_agent(source, home) as agent:
        found = agent.notices.recent(limit)
        counts = agent.notices.counts()
    if counts:
        terminal.hint(f"In all: {', '.join(f'{count} {kind}' for kind, count in counts.items())}.")
    if as_json:
        terminal.show_json([asdict(event) | {"at": local_time(event.at)} for event in found])
    else:
        rows = ((terminal.when(event.at), event.kind, event.message) for event in found)
        terminal.show_table(["AT", "KIND", "MESSAGE"], rows)
