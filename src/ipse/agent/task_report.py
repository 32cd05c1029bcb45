"""What start-up tells the owner about the task model: what it lacks, or what goes undone."""

from collections.abc import Iterator

from ipse import models
from ipse.agent import task_models
from ipse.agent.settings import Settings
from ipse.agent.task_models import TaskModels
from ipse.drift.rules import compile_rule
from ipse.errors import IpseError
from ipse.models import ModelRef
from ipse.models.address import parse_upstream
from ipse.persona import Persona


def unchecked(settings: Settings, persona: Persona) -> str | None:
    """One line on what nothing checks. None if there is a judge."""
    if task_models.chosen(settings, "judge"):
        return None
    rules = persona.hard_rules
    count = sum(not compile_rule(rule.rule) for rule in rules)
    what = f"{count} of {len(rules)} hard rules, or " * bool(count) + "what replies mean"
    if settings.judge:
        return f"With judge={settings.judge}, nothing checks {what}."
    return f"With no task model, nothing checks {what}; see --task-model."


def status(tasks: TaskModels, settings: Settings, persona: Persona) -> str:
    """Which jobs have a model, what they have spent, and what goes unchecked."""
    spent = tasks.spent()
    jobs = dict.fromkeys([*filter(tasks.ask, task_models.OVERRIDES), *spent])
    listed = ", ".join(f"{job} {spent.get(job, 0):,}" for job in jobs)
    lines = [listed and f"Tokens in the last 24 hours: {listed}.", unchecked(settings, persona)]
    return " ".join(filter(None, lines))


def is_declined(settings: Settings) -> bool:
    """Whether the owner switched the judge off by name, and so needs no reminder."""
    named = settings.judge or settings.task_model
    return named is not None and task_models.is_off(named)


def problems(settings: Settings, *, ask_servers: bool) -> Iterator[str]:
    """Each model whose name or key is missing. `ask_servers` lists their models, which is free."""
    for reference, jobs in task_models.references(settings).items():
        named = ModelRef.parse(reference).resolved(settings.upstream, settings.model)
        try:
            lack = _lack(named, named.key_variable(settings.upstream), ask_servers)
        except IpseError as error:
            lack = str(error)
        if lack:
            yield f"The task model ({', '.join(jobs)}) is not ready. {lack}"


def _lack(named: ModelRef, variable: str, ask_server: bool) -> str | None:
    if named.url is None:
        models.connect(None, named.name)  # Checks the name, and loads nothing.
        return None
    address = parse_upstream(named.url, variable)
    # A server on a private network often needs no key, and seldom has a certificate.
    if not address.key and address.base.startswith("https:") and not address.is_loopback:
        return f"There is no key for {address.base}; set {address.key_variable}."
    if ask_server:
        from ipse.models import discovery

        discovery.check_access(address, named.name)
    return None
