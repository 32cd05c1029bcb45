"""`ipse export`, `ipse import` and `ipse verify`."""

import os
import sys
from pathlib import Path

import click

from ipse import signing
from ipse.archive import exporter, importer, opener
from ipse.archive.container import reader, signature
from ipse.archive.report import ImportReport
from ipse.cli import options, terminal
from ipse.errors import InputError
from ipse.speaker import Default, User

_archive = click.argument("path", metavar="ARCHIVE", type=click.Path(path_type=Path))
_signer = click.option("--signer", metavar="DID", help="Require this did:key to have signed it.")
_SHOWN = ("memories", "turns", "relationships", "persona versions")


@click.command()
@options.soul
@click.argument("path", type=click.Path(path_type=Path), required=False)
@click.option("--encrypt", is_flag=True, help="With a password [env: IPSE_PASSWORD, or a prompt].")
@click.option("--sharing", is_flag=True, help="Leave out every user's data, the owner's too.")
@click.option("--user", metavar="NAME", help="Hold only this user's data.")
@click.option("--keys", is_flag=True, help="Include the private signing key.")
@options.as_json
def export(
    source: str,
    home: str | None,
    path: Path | None,
    encrypt: bool,
    sharing: bool,
    user: str | None,
    keys: bool,
    as_json: bool,
) -> None:
    """Write SOUL to PATH, by default NAME.soul. It holds everything, unless told otherwise."""
    with options.known_agent(source, home) as agent:
        if path is None:
            path = Path(f"{agent.handle}.soul")
            if os.path.lexists(path):
                raise InputError(f"{path} exists already; give it as PATH to replace it.")
        whose: User = Default.OWNER if user is None else user
        password = _new_password() if encrypt else None
        report = exporter.export(
            agent, path, password=password, user=whose, sharing=sharing, keys=keys
        )
    _show(report, as_json, f"Wrote {path}: {_contents(report)}. Signed by {report.signer}.")


@click.command("import")
@_archive
@options.home
@click.option("--replace", is_flag=True, help="If the agent lives here, put this in its place.")
@click.option("--copy", is_flag=True, help="If the agent lives here, add this beside it.")
@click.option("--accept-altered", is_flag=True, help="Even if it was changed after it was signed.")
@_signer
@options.as_json
def import_archive(
    path: Path,
    home: str | None,
    replace: bool,
    copy: bool,
    accept_altered: bool,
    signer: str | None,
    as_json: bool,
) -> int:
    """Bring in the agent of ARCHIVE, a .soul file or folder [env: IPSE_PASSWORD, or a prompt].

    Exits 1 if a record that ipse wrote cannot be read. The rest then replaces no agent.
    """
    if replace and copy:
        raise click.UsageError("Give --replace or --copy, not both.")
    if_living: importer.IfLiving = "replace" if replace else "copy" if copy else "refuse"
    with reader.opened(path, options.password) as archive:
        report = importer.check_signature(archive, accept_altered=accept_altered)
        if fault := _wrong_signer(report.signer, signer):
            raise InputError(f"{path} was not imported: {fault}; ask for another copy.")
        importer.import_into(home, archive, report, if_living)
    if report.outcome == "unchanged":
        line = f"{report.soul} has this archive already, so nothing was added."
    else:
        signed = f"Signed by {report.signer}" if report.signer else "No signature vouches for it"
        line = f"{report.outcome.capitalize()} {report.soul}: {_contents(report)}. {signed}."
    _show(report, as_json, line)
    if report.is_incomplete:
        terminal.tell(
            f"{report.soul} lacks the skipped entries. Keep {path}; after upgrading ipse or"
            " exporting it again, import that with --replace."
        )
    return int(report.is_incomplete)


@click.command()
@_archive
@_signer
@options.as_json
def verify(path: Path, signer: str | None, as_json: bool) -> int:
    """Exit with 0 only if all of ARCHIVE is as it was signed. It changes nothing."""
    with reader.opened(path, options.password) as archive:
        verdict = signature.check(archive)
    faults = [*verdict.faults, *(f'"{name}" was added' for name in verdict.added)]
    if not (faults or verdict.signer):
        faults.append("it is not signed, so an edit to it cannot be noticed")
    elif verdict.signer and (fault := _wrong_signer(verdict.signer, signer)):
        faults.append(fault)
    if as_json:
        terminal.show_json({"valid": not faults, "signer": verdict.signer, "faults": faults})
    elif faults:
        for fault in faults:
            terminal.tell(f"{path} does not verify: {fault}.")
    else:
        terminal.show(f"{path} is as {verdict.signer} signed it.")
    return int(bool(faults))


def _wrong_signer(found: str | None, required: str | None) -> str | None:
    if required is None or (found and signing.public_key(found) == signing.public_key(required)):
        return None
    return f"it is signed by {found or 'nobody'}, not by {required}"


def _new_password() -> str:
    if password := os.environ.get(opener.PASSWORD_VARIABLE):
        return password
    if not sys.stdin.isatty():
        raise InputError("--encrypt needs a password; set IPSE_PASSWORD, or run it in a terminal.")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


def _contents(report: ImportReport) -> str:
    return ", ".join(f"{title} {report.counts[title]:,}" for title in _SHOWN)


def _show(report: ImportReport, as_json: bool, line: str) -> None:
    for message in report.messages():
        terminal.tell(message)
    if as_json:
        terminal.show_json(vars(report))
    else:
        terminal.show(terminal.one_line(line))
