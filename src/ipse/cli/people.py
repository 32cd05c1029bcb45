"""`ipse people` and `ipse erase`."""

from dataclasses import asdict

import click

from ipse import affect
from ipse.cli import options, terminal
from ipse.errors import InputError
from ipse.memory import control
from ipse.soul import Soul
from ipse.speaker import Default, Speaker, User


@click.command()
@options.soul
@click.option("--user", metavar="NAME", help="Only this user.")
@options.scope
@options.as_json
def people(
    source: str, home: str | None, user: str | None, scope: str | None, as_json: bool
) -> None:
    """Show each user's bond, mood, emotional arc and skills. In JSON the owner is null."""
    with options.known_agent(source, home) as agent:
        soul = Soul(agent)
        speakers = control.people(agent.memory) if user is None else [Speaker.of(user)]
        found = {
            each.user_id: soul.relationship(user=each.user_id or Default.OWNER, scope=scope)
            for each in speakers
            if each.role in ("owner", "user")
        }
    if as_json:
        terminal.show_json([{"user": name} | asdict(r) for name, r in found.items()])
        return
    for name, r in found.items():
        lines = [
            f"bond {r.bond:.0f}, trust {r.trust:.0f}, familiarity {r.familiarity:.0f},"
            f" after {r.exchanges} exchanges",
            f"mood {r.mood}, energy {r.energy:.0f}, social battery {r.social_battery:.0f}",
            *(f"skill: {skill}, level {level}" for skill, level in r.skills.items()),
            *affect.describe_arc(r.arc),
        ]
        terminal.show("\n  ".join([name or "(the owner)", *lines]))


@click.command()
@options.soul
@options.user
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase(source: str, home: str | None, user: User, yes: bool) -> None:
    """Delete everything about one user, from the bytes of the home too."""
    who = Speaker.of(user).key or "the owner"
    with options.known_agent(source, home) as agent:
        if Speaker.of(user) not in control.people(agent.memory):
            raise InputError(f"Nothing is kept about {who}; `ipse people` lists the users.")
        if not (yes or terminal.confirm(f"Erase {who} for good?")):
            raise InputError(f"Nothing was erased; add --yes to erase {who}.")
        Soul(agent).erase(user=user)
    terminal.show(
        f"Erased {who}. Backups, persona files and model providers' logs are not covered."
    )
