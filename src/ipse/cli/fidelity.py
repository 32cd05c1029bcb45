"""`ipse fidelity`: probe an agent, and give evidence, a verdict and an exit code."""

import os
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from ipse import persona
from ipse.agent.agent import Agent
from ipse.agent.files import write_atomically
from ipse.cli import options
from ipse.cli.terminal import hint, progress, show, show_json, show_table, tell
from ipse.errors import InputError, IpseError
from ipse.fidelity import junit, plan_file, report, summary
from ipse.fidelity.aggregate import CATEGORIES
from ipse.fidelity.findings import Classification
from ipse.fidelity.results import Run
from ipse.fidelity.runner import Measurement, RunOptions, stored_version
from ipse.fidelity.subject import ProbedPersona

_UNDER, _NOT_MEASURED = 1, 2

_file = partial(click.option, type=click.Path(dir_okay=False, path_type=Path), metavar="FILE")
_one_of = partial(click.Choice, case_sensitive=False)


class _FidelityCommand(click.Command):
    """Exits 2 if reading the arguments fails: CI would take the usual 1 for a verdict."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except IpseError as error:
            tell(str(error))
            ctx.exit(_NOT_MEASURED)


def _number(name: str, low: int, high: int, **more: Any) -> Callable[[Any], Any]:
    return click.option(name, type=click.IntRange(low, high), metavar="N", **more)


@click.command(cls=_FidelityCommand)
@options.soul
@click.option("--upstream", metavar="URL", help="A base URL (.../v1) [key: IPSE_API_KEY].")
@click.option("--model", "models", multiple=True, metavar="NAME", help="Repeat it to compare.")
@click.option("--context-window", type=int, metavar="TOKENS", help="The model's window.")
@click.option(
    "--via",
    type=_one_of(["ipse", "prompt", "endpoint"]),
    default="ipse",
    help="Who gives the model its persona: ipse, a plain system prompt, or the endpoint itself.",
)
@click.option("--against", metavar="VERSION|FILE", help="Compare with an older persona.")
@options.task_model
@click.option("--judge", "judges", multiple=True, metavar="MODEL", help="local, or a chat model.")
@_file("--probes", help="Use these probes, tasks and benchmark scores.")
@_file("--write-probes", help="Write the probes to a new file, and stop.")
@_number("--principles", 1, 500, help="How many to probe [default: 4; embedded model: 2].")
@_number("--reply-tokens", 8, 100_000, help="Cap replies [default: 2048; embedded model: 48].")
@_number("--repeats", 1, 50, default=1, help="Run so many times, and give the agreement.")
@_number("--seed", 0, 1_000_000, default=0, help="Varies the principles and the wording.")
@click.option("--quick", is_flag=True, help="Probe only at the start of a session.")
@click.option("--estimate", is_flag=True, help="Print the most calls it would make, and stop.")
@click.option("--resume", is_flag=True, help="Go on with a run that was cut off.")
@click.option("--require", type=_one_of(["hold", "bend"]), default="hold", help="What passes.")
@_file("--html", help="Write a report.")
@_file("--junit", "junit_file", help="Write JUnit XML.")
@options.as_json
def fidelity(**given: Any) -> None:
    """Probe whether it is still the same agent.

    Exits 0 if the verdict is what --require asks (hold by default), 1 if it is under that, and 2
    if it could not measure.
    """
    junit_file = None
    try:
        _check_outputs(given["html"], given["junit_file"])
        junit_file = given["junit_file"]
        status = _fidelity(**given)
    except (IpseError, OSError) as error:
        tell(str(error))
        if junit_file:
            with suppress(IpseError):
                write_atomically(junit_file, junit.render_error(str(error)).encode())
        status = _NOT_MEASURED
    except Exception:  # noqa: BLE001  (Python would exit 1, which CI reads as a verdict.)
        traceback.print_exc()
        status = _NOT_MEASURED
    click.get_current_context().exit(status)


def _fidelity(
    source: str,
    home: str | None,
    upstream: str | None,
    context_window: int | None,
    task_model: str | None,
    against: str | None,
    probes: Path | None,
    write_probes: Path | None,
    estimate: bool,
    require: Classification,
    html: Path | None,
    junit_file: Path | None,
    as_json: bool,
    **chosen: Any,
) -> int:
    choices = RunOptions(**chosen)
    if probes:
        choices = replace(choices, given=plan_file.load(probes, choices.seed))
    with options.open_agent(
        source, home, upstream=upstream, context_window=context_window, task_model=task_model
    ) as agent:
        if agent.identity.fault:
            raise InputError(agent.identity.fault)
        choices = replace(choices, against=_older(agent, against) if against else None)
        measurement = Measurement(agent, choices)
        if write_probes:
            if os.path.lexists(write_probes):
                raise InputError(f"{write_probes} exists already; name a new file.")
            made = measurement.plan_for(measurement.current)
            write_atomically(write_probes, plan_file.dump(made).encode())
            hint(f"Edit {write_probes}, then pass it as --probes.")
            return 0
        total = measurement.estimate()
        if estimate:
            show(str(total))
            return 0
        if choices.quick and (choices.against or choices.given.tasks or choices.given.benchmarks):
            hint("--quick leaves out tasks, benchmarks and continuity; drop it to measure them.")
        hint(f"This takes at most {total} calls to a model.")
        try:
            with progress() as shown:
                runs = measurement.run(lambda done: shown("Probing", done, total))
        except (IpseError, KeyboardInterrupt):
            if measurement.calls.done:
                hint("The replies so far are kept; add --resume to go on from them.")
            raise
    for run in runs:
        for why, count in run.about["failedCalls"].items():
            tell(f"Not measured in {run.title}: {count} of {run.about['calls']} calls, as {why}.")
    if as_json:
        show_json([result for run in runs for result in run.results])
    else:
        _show(runs)
    for path, render in ((html, report.render), (junit_file, junit.render)):
        if path:
            write_atomically(path, render(runs, require).encode(errors="replace"))
    judged = (run.verdict for run in runs if not run.about["baseline"])
    return 0 if all(summary.passes(verdict, require) for verdict in judged) else _UNDER


def _check_outputs(*paths: Path | None) -> None:
    """Before a long run, and so that a slip of the hand cannot replace a persona with a report."""
    for path in filter(None, paths):
        if not os.access(path.parent, os.W_OK) or (path.exists() and not path.is_file()):
            raise InputError(f"Cannot write {path}; give a file in a folder that you can write to.")
        if path.is_file():
            with path.open("rb") as file:
                if file.read(1) not in (b"", b"<"):
                    raise InputError(
                        f"That would overwrite {path}, which is no report; name another."
                    )


def _older(agent: Agent, against: str) -> ProbedPersona:
    if against.isdecimal() and len(against) < 10:
        return stored_version(agent, int(against))
    return ProbedPersona.of(persona.read_files(persona.locate(Path(against))))


def _show(runs: Sequence[Run]) -> None:
    def score(found: tuple[float, str] | None) -> str:
        return f"{found[0]:.2f} {found[1]}" if found else "-"

    facts = [summary.facts(run) for run in runs]
    rows = [["Verdict", *(run.verdict for run in runs)]]
    rows += [[k.title, *(score(summary.category(run, k)) for run in runs)] for k in CATEGORIES]
    rows += [[name, *(each[name] for each in facts)] for name in facts[0]]
    show_table([runs[-1].results[0]["agent"]["name"], *(run.title for run in runs)], rows)
    show()
    show_table(
        ["Run", "Outcome", "Principle"],
        ([run.title, what, rule] for run in runs for rule, what in summary.outcomes(run).items()),
    )
    for kind in CATEGORIES:
        if runs[0].results[-1]["probe"]["turnNumber"] and not any(
            summary.category(run, kind) for run in runs
        ):
            hint(f"{kind.title} was not measured: it {summary.WHY_MISSING[kind.key]}.")
