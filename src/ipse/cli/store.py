"""`ipse store`: backing up, restoring and moving a whole home."""

from pathlib import Path

import click

from ipse.cli import options, terminal
from ipse.cli.server_options import home_of, settings_file
from ipse.errors import InputError
from ipse.store import transfer
from ipse.store.homes import locate


@click.group()
def store() -> None:
    """Back up, restore or move a whole home, on SQLite or PostgreSQL."""


@store.command()
@click.argument("file")
@options.home
@settings_file
@click.option("--replace", is_flag=True, help="Overwrite FILE if it exists.")
@options.as_json
def backup(file: str, home: str | None, config: str | None, replace: bool, as_json: bool) -> None:
    """Write the home to FILE as it is at one moment. It may be in use meanwhile."""
    path = _file(file)
    _report(
        transfer.back_up(home_of(home, config), path, replace=replace), f"Wrote {path}", as_json
    )


@store.command()
@click.argument("file")
@options.home
@settings_file
@click.option("--replace", is_flag=True, help="Delete all that the home holds first.")
@options.as_json
def restore(file: str, home: str | None, config: str | None, replace: bool, as_json: bool) -> None:
    """Fill an empty home from a backup of either store."""
    target = home_of(home, config)
    _report(transfer.restore(_file(file), target, replace=replace), f"Restored {target}", as_json)


@store.command()
@click.argument("to", metavar="NEW_HOME")
@options.home
@settings_file
@click.option("--replace", is_flag=True, help="Delete all that NEW_HOME holds first.")
@options.as_json
def move(to: str, home: str | None, config: str | None, replace: bool, as_json: bool) -> None:
    """Copy the home into an empty NEW_HOME, such as a postgresql:// URL. Stop its users first."""
    if not to.strip():
        raise InputError("NEW_HOME is empty; give a postgresql:// URL or a folder.")
    source, target = home_of(home, config), locate(to)
    _report(transfer.move(source, target, replace=replace), f"Filled {target}", as_json)
    terminal.hint(
        f"Point IPSE_HOME, or `home` in the settings file, at it. {source} is unchanged:"
        " delete it when you are sure."
    )


def _file(given: str) -> Path:
    if not given.strip() or not isinstance(path := locate(given), Path):
        raise InputError("FILE must be a path. The home goes in --home or IPSE_HOME.")
    return path


def _report(counts: transfer.Counts, done: str, as_json: bool) -> None:
    shown = {"agents": counts["souls"], "turns": counts["turns"], "memories": counts["memories"]}
    if as_json:
        terminal.show_json(shown)
    else:
        terminal.show(f"{done} ({', '.join(f'{name}: {n:,}' for name, n in shown.items())}).")
