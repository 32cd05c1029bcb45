"""`ipse persona`: the versions of a persona, and which file is whose."""

from dataclasses import asdict
from pathlib import Path

import click

from ipse.agent import registry, versions
from ipse.cli import options, terminal
from ipse.turn import details


@click.group()
def persona() -> None:
    """Compare, restore and link versions of a persona."""


@persona.command()
@options.soul
@options.as_json
def history(source: str, home: str | None, as_json: bool) -> None:
    """List every version, with the hard rules that each one lost."""
    with options.known_agent(source, home) as agent:
        found = details.persona_versions(agent)
    if as_json:
        terminal.show_json([asdict(each) for each in found])
    else:
        rows = (
            (v.version, terminal.when(v.at), v.name or "-", v.rules, "; ".join(v.lost))
            for v in found
        )
        terminal.show_table(["VERSION", "AT", "NAME", "RULES", "LOST"], rows)


@persona.command()
@options.soul
@click.argument("old", type=int, required=False)
@click.argument("new", type=int, required=False)
def diff(source: str, home: str | None, old: int | None, new: int | None) -> None:
    """Compare version OLD with NEW: by default, the last two."""
    with options.known_agent(source, home) as agent:
        later = versions.numbered(agent, new)
        earlier = versions.numbered(agent, max(1, later.number - 1) if old is None else old)
        difference = versions.difference(agent, earlier, later)
    if difference:
        terminal.show(difference)
    else:
        terminal.hint(f"Versions {earlier.number} and {later.number} give the model the same text.")


@persona.command()
@options.soul
@click.argument("version", type=int, required=False)
def restore(source: str, home: str | None, version: int | None) -> None:
    """Write VERSION back to the persona's files: by default, undo the last change."""
    with options.known_agent(source, home) as agent:
        chosen = versions.last_good(agent) if version is None else versions.numbered(agent, version)
        versions.restore(agent, chosen)
    terminal.show(f"Restored version {chosen.number}.")


@persona.command()
@options.soul
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--write", is_flag=True, help="First write the newest version to PATH.")
def link(source: str, home: str | None, path: Path, write: bool) -> None:
    """Tell SOUL that its persona is now at PATH. It keeps its memories and versions."""
    with options.known_agent(source, home) as agent:
        if write:
            versions.write_out(agent, path)
        record = agent.identity.record()
        linked = registry.link(agent.db, record, path)
        agent.identity.current()
    terminal.show(f"{record.handle} now reads {linked}.")
