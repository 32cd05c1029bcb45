"""What the commands for a server share: the settings file, and opening what it names."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from ipse import persona
from ipse.agent.agent import Agent
from ipse.archive import opener
from ipse.cli import terminal
from ipse.errors import InputError, PersonaError
from ipse.server import settings as server_settings
from ipse.server.request_checks import RequestChecks, is_loopback
from ipse.server.settings import ServerSettings
from ipse.store import access_keys
from ipse.store.database import Database
from ipse.store.homes import Location, locate

_CARDS = (".png", ".json")

settings_file = click.option("--config", metavar="FILE", help="A TOML file [env: IPSE_CONFIG].")


def home_of(home: str | None, config: str | None) -> Location:
    return locate(server_settings.read(config, {"home": home}).home)


def request_checks(settings: ServerSettings, db: Database) -> RequestChecks:
    key = os.environ.get("IPSE_SERVE_KEY", "").strip() or None
    if not (key or is_loopback(settings.host) or access_keys.any_made(db)):
        raise InputError(
            f"Anyone who can reach {settings.host} could use this; first run `ipse keys create`,"
            " or set IPSE_SERVE_KEY."
        )
    return RequestChecks(
        key,
        settings.allow_origins,
        is_loopback(settings.host),
        settings.max_body_bytes,
        settings.key_requests_per_minute,
        settings.user_requests_per_minute,
    )


def agents_at(source: str, settings: ServerSettings) -> Iterator[Agent]:
    cards = _cards(Path(source))
    if not cards:
        yield opener.agent(source, settings.home, settings.agent)
    opened = 0
    for card in cards:
        try:
            yield opener.agent(card, settings.home, settings.agent)
            opened += 1
        except PersonaError as error:
            terminal.tell(f"{error} It is not served.")
    if cards and not opened:
        raise PersonaError(f"{source} holds no character card that can be read.")


def _cards(folder: Path) -> list[Path]:
    """The cards in a folder that is not itself a persona."""
    if not folder.is_dir() or opener.is_archive(folder):
        return []
    try:
        persona.read_files(persona.locate(folder))
    except PersonaError:
        return sorted(path for path in folder.iterdir() if path.suffix.lower() in _CARDS)
    return []
