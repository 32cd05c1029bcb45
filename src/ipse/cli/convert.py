"""`ipse convert`."""

from pathlib import Path

import click

from ipse.agent import versions
from ipse.archive.conversion import a2a, card, destination, markdown, soulspec
from ipse.archive.conversion.original import ConvertedFiles, SourcePersona
from ipse.cli import options, terminal
from ipse.errors import InputError
from ipse.persona.files import MAX_FILE, lessons_path

_BY_SUFFIX = {".md": "markdown", "": "soulspec", ".json": "card", ".png": "card-png"}


@click.command()
@options.soul
@click.argument("out", type=click.Path(path_type=Path))
@click.option(
    "--to",
    type=click.Choice([*_BY_SUFFIX.values(), "a2a"], case_sensitive=False),
    help="The format, if OUT's name does not tell it.",
)
@click.option(
    "--picture",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A PNG to put the card in.",
)
@click.option("--url", metavar="URL", help="Where the agent answers A2A, for its agent card.")
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@options.as_json
def convert(
    source: str,
    home: str | None,
    out: Path,
    to: str | None,
    picture: Path | None,
    url: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write SOUL's persona to OUT, and list what that format cannot hold.

    OUT's name tells the format: NAME.md is a SOUL.md, NAME.json and NAME.png a character card,
    agent-card.json an A2A agent card, and a name with no ending a SoulSpec folder.
    """
    to = to or _format_of(out, url)
    if (picture and to != "card-png") or (url and to != "a2a"):
        raise InputError("--picture is only for a PNG card, and --url for an A2A card; drop it.")
    with options.open_agent(source, home) as agent:
        record, version = agent.identity.record(), versions.numbered(agent, None)
        original = SourcePersona.of(
            versions.files_of(agent, version), record.handle, version.number
        )
    if record.path:
        _spare(Path(record.path).resolve(), original, out.resolve())
    converted = _converted(original, to, picture, url)
    destination.save(converted.files, out, force=force)
    if as_json:
        listed = {"lost": converted.lost, "notes": converted.notes}
        terminal.show_json({"path": out, "format": to} | listed)
        return
    terminal.show(f"Wrote {out}." + " It cannot hold:" * bool(converted.lost))
    for lost in converted.lost:
        terminal.show(f"- {terminal.one_line(lost)}")
    for note in converted.notes:
        terminal.tell(note)
    terminal.hint("Memories and all about users stay behind; `ipse export` takes those along.")


def _format_of(out: Path, url: str | None) -> str:
    name, suffix = out.name.lower(), out.suffix.lower()
    if name == "agent-card.json" or (url and suffix == ".json"):
        return "a2a"
    if name == "soul.json":
        raise InputError("soul.json is one file of a SoulSpec package; name its folder instead.")
    if suffix == ".soul":
        raise InputError("A .soul archive holds more than a persona; use `ipse export`.")
    if suffix not in _BY_SUFFIX:
        raise InputError(f"{out.name} names no format; end it in .md, .json or .png, or give --to.")
    return _BY_SUFFIX[suffix]


def _spare(source: Path, original: SourcePersona, out: Path) -> None:
    if out in (source, lessons_path(source), *(source / file for file in original.files)):
        raise InputError(f"{out} is the persona being converted; choose another path.")


def _converted(
    original: SourcePersona, to: str, picture: Path | None, url: str | None
) -> ConvertedFiles:
    match to:
        case "markdown":
            return markdown.to_markdown(original)
        case "soulspec":
            return soulspec.to_soulspec(original)
        case "card":
            return card.to_card(original)
        case "a2a":
            return a2a.to_a2a(original, url)
    if picture and not (picture.is_file() and 0 < picture.stat().st_size < MAX_FILE // 2):
        raise InputError(f"{picture} must be a PNG of under {MAX_FILE // 2 // 10**6} MB.")
    return card.to_card_png(original, picture.read_bytes() if picture else None)
