"""`ipse hooks`."""

import json
import sys
from pathlib import Path

import click

from ipse.cli import options, terminal
from ipse.errors import InputError
from ipse.integrations.claude_code import hooks as events
from ipse.integrations.claude_code import settings
from ipse.speaker import Speaker, User

_settings_file = click.option(
    "--settings",
    "file",
    metavar="FILE",
    type=Path,
    default=settings.DEFAULT_FILE,
    help=f"Claude Code's settings; {settings.DEFAULT_FILE} if left out.",
)


class _NeverBlocking(click.Command):
    """A usage error exits with 2, which Claude Code takes as an order to reject the prompt."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise InputError(f"{error.format_message()} Run `ipse hooks install` again.") from None


@click.group()
def hooks() -> None:
    """Give Claude Code an agent's persona and memory, and guard its tool calls."""


@hooks.command()
@options.soul
@options.user
@_settings_file
@click.option("--policy", metavar="FILE", type=Path, help="The guard's policy, in TOML.")
def install(source: str, home: str | None, user: User, file: Path, policy: Path | None) -> None:
    """Add the hooks for SOUL to Claude Code's settings, keeping all else in them."""
    name = Speaker.of(user).key
    with options.open_agent(source, home) as agent:
        db, record = agent.db, agent.identity.record()
    # Hooks run in another folder and environment, so nothing is left relative or implied.
    arguments = [record.path or record.handle, f"--home={db.location}"]
    settings.install(file, [*arguments, *([f"--user={name}"] if name else [])], policy)
    terminal.show(f"The hooks for {record.handle} are in {file}. Start a new session to use them.")
    if db.is_shared:
        terminal.hint("No password was written there: put it in ~/.pgpass or PGPASSWORD.")


@hooks.command()
@_settings_file
def remove(file: Path) -> None:
    """Take ipse's hooks out of Claude Code's settings. Memories stay."""
    removed = settings.remove(file)
    terminal.show(f"Removed the hooks from {file}." if removed else f"{file} has no ipse hooks.")


@hooks.command(cls=_NeverBlocking)
@options.soul
@options.user
def run(source: str, home: str | None, user: User) -> None:
    """Answer one hook event from stdin. Claude Code runs this."""
    event = events.read_event(sys.stdin.buffer.read(events.MAX_EVENT_BYTES + 1))
    with options.open_agent(source, home, context_window=events.WINDOW) as agent:
        if answer := events.respond(agent, user, event):
            click.echo(json.dumps(answer))
