"""`ipse keys`: who may use the server."""

from contextlib import closing
from dataclasses import asdict
from typing import Any, get_args

import click

from ipse import inputs
from ipse.cli import options, terminal
from ipse.cli.server_options import home_of, settings_file
from ipse.errors import InputError
from ipse.store import access_keys
from ipse.store.access_keys import Key, Scope
from ipse.store.database import Database
from ipse.text.dates import local_time


@click.group()
def keys() -> None:
    """Create, list and revoke the server's keys. Changes hold at once, with no restart."""


@keys.command()
@click.option("--scope", type=click.Choice(get_args(Scope)), help="What the key may do.")
@click.option("--user", metavar="NAME", help="Make it this one user's, for chat only.")
@click.option("--name", default="", metavar="TEXT", help="A label, for `ipse keys list`.")
@options.home
@settings_file
@options.as_json
def create(
    scope: Scope | None,
    user: str | None,
    name: str,
    home: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    """Print a new key. It cannot be shown again.

    An admin key opens the dashboard. An application's may chat as any user whom it names, and
    manage their memories. A chat key may only chat, and a metrics key only read /metrics.
    """
    scope = scope or (None if user is None else "user")
    if scope is None:
        raise click.UsageError("Give --scope, or --user for one user's key.")
    if (scope == "user") != (user is not None):
        raise click.UsageError("--scope user needs --user NAME, and no other scope takes it.")
    whose = None if user is None else inputs.identifier(user, "--user")
    with _store(home, config) as db:
        is_first = not access_keys.any_made(db)
        key, secret = access_keys.create(db, scope, whose, name and inputs.identifier(name, "name"))
    if as_json:
        terminal.show_json(_data(key) | {"key": secret})
    else:
        terminal.show(secret)
    terminal.hint(f"Keep it now: only its hash is stored. To revoke it: ipse keys revoke {key.id}")
    if is_first:
        terminal.hint("From now on every request to this home's server needs a key.")


@keys.command("list")
@options.home
@settings_file
@options.as_json
def list_keys(home: str | None, config: str | None, as_json: bool) -> None:
    """List the keys, revoked ones too."""
    with _store(home, config) as db:
        found = access_keys.every(db)
    if as_json:
        terminal.show_json([_data(key) for key in found])
    elif found:
        rows = (
            (k.id, k.scope, k.user or "-", terminal.when(k.created_at), _revoked(k), k.name)
            for k in found
        )
        terminal.show_table(["ID", "SCOPE", "USER", "CREATED", "REVOKED", "NAME"], rows)
    else:
        terminal.hint("No keys yet. On loopback, the server needs none until one is created.")


@keys.command()
@click.argument("key_id", metavar="ID")
@options.home
@settings_file
def revoke(key_id: str, home: str | None, config: str | None) -> None:
    """Refuse a key from its next request on. ID may also be the key itself."""
    if access_keys.SHAPE.fullmatch(key_id):
        key_id = key_id.split("_")[1]
    with _store(home, config) as db:
        if not access_keys.revoke(db, inputs.identifier(key_id, "ID")):
            raise InputError("There is no such key; `ipse keys list` shows their ids.")
        none_left = all(key.revoked_at for key in access_keys.every(db))
    terminal.show(f"Revoked {key_id}.")
    if none_left:
        terminal.hint("That was the last one. The server stays locked until another is created.")


def _store(home: str | None, config: str | None) -> closing[Database]:
    return closing(Database(home_of(home, config)))


def _revoked(key: Key) -> str:
    return terminal.when(key.revoked_at) if key.revoked_at else "-"


def _data(key: Key) -> dict[str, Any]:
    times = {"created_at": key.created_at, "revoked_at": key.revoked_at}
    return asdict(key) | {name: at and local_time(at) for name, at in times.items()}
