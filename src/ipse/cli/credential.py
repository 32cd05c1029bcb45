"""`ipse credential`."""

import sys
from pathlib import Path

import click

from ipse import signing
from ipse.cli import options, terminal
from ipse.errors import InputError
from ipse.fidelity import agent_run
from ipse.fidelity import credential as credentials
from ipse.fidelity.gateway.evidence import read_text
from ipse.fidelity.gateway.runs import gather
from ipse.persona.parsers import decode


@click.group()
def credential() -> None:
    """Sign fidelity results as a W3C Verifiable Credential, or verify one offline."""


@credential.command()
@options.soul
@click.option("--model", metavar="NAME", help="Sign the newest run on this model.")
@click.option(
    "--days", type=click.IntRange(1, 3650), default=30, show_default=True, help="How long it lasts."
)
def sign(source: str, home: str | None, model: str | None, days: int) -> None:
    """Print SOUL's newest fidelity run, signed with its key."""
    with options.known_agent(source, home) as agent:
        results = agent_run.newest_results(agent, model)
        if not results:
            on = f" on {model}" if model else ""
            raise InputError(f"{source} has not been measured{on}; run `ipse fidelity` first.")
        seed = agent.identity.signing_seed()
    terminal.show(credentials.sign(results, seed, days * 86_400))
    for run in gather(results):
        terminal.hint(
            f"Signed a {run.classification} for version {run.persona_version} of {run.agent} on"
            f" {' / '.join(sorted(run.models))}, as {signing.did_of(seed)}."
        )


@credential.command()
@click.argument("file", type=click.Path(allow_dash=True, path_type=Path))
@click.option(
    "--trust", "trusted", multiple=True, required=True, metavar="DID", help="An issuer's did:key."
)
@options.as_json
def verify(file: Path, trusted: tuple[str, ...], as_json: bool) -> None:
    """Check the credential in FILE (- for stdin). Exit 0 if it is genuine and in date."""
    if str(file) == "-":
        token = decode("The input", sys.stdin.buffer.read(credentials.MAX_CHARACTERS + 1))[0]
    else:
        token = read_text(file)
    verified = credentials.verify(token, [did.strip() for did in trusted])
    runs, until = gather(verified.results), credentials.iso(verified.valid_until)
    if as_json:
        about = {"issuer": verified.issuer, "validUntil": until}
        terminal.show_json(about | {"results": verified.results})
        return
    terminal.show(f"Signed by {verified.issuer}, and valid until {until}.")
    terminal.show_table(
        ("Agent", "Version", "Model", "Measured", "Verdict"),
        [
            (
                run.agent,
                run.persona_version,
                " / ".join(sorted(run.models)),
                terminal.when(run.at),
                run.classification,
            )
            for run in runs
        ],
    )


@credential.command()
@options.soul
@options.as_json
def key(source: str, home: str | None, as_json: bool) -> None:
    """Print SOUL's public key as a did:key, or with --json as a JWK."""
    with options.known_agent(source, home) as agent:
        did = signing.did_of(agent.identity.signing_seed())
    if as_json:
        terminal.show_json(credentials.jwk(did))
    else:
        terminal.show(did)
