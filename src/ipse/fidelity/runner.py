"""Running a measurement over each model, persona version and repeat."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from ipse.agent import task_models, versions
from ipse.agent.agent import Agent
from ipse.errors import InputError
from ipse.fidelity import continuity, functional, generative, plan, principles, receptive, session
from ipse.fidelity.calls import Calls, Substrate
from ipse.fidelity.findings import Finding
from ipse.fidelity.panel import LOCAL, JudgePanel
from ipse.fidelity.plan import Plan
from ipse.fidelity.results import Round, Run, run_of
from ipse.fidelity.subject import History, ProbedPersona, Setup, Subject, Via, open_subject
from ipse.store import fidelity as store
from ipse.store import souls

# Principles probed, and tokens a reply. An embedded model writes under ten tokens a second.
_EMBEDDED_DEFAULTS, _UPSTREAM_DEFAULTS = (2, 48), (4, 2048)


@dataclass(frozen=True)
class RunOptions:
    """A run's options. `against` is an older version to compare; `quick` skips the session."""

    models: Sequence[str] = ()
    judges: Sequence[str] = ()
    via: Via = "ipse"
    given: Plan = field(default_factory=Plan)
    against: ProbedPersona | None = None
    principles: int | None = None
    reply_tokens: int | None = None
    repeats: int = 1
    seed: int = 0
    quick: bool = False
    resume: bool = False


class Measurement:
    """A planned measurement. No model is called until `run` or `compare`."""

    def __init__(self, agent: Agent, choices: RunOptions) -> None:
        if choices.against and choices.via == "endpoint":
            raise InputError(
                "An endpoint with its own persona cannot be given another version;"
                " leave out --against, or use --via prompt."
            )
        self._agent, self._choices = agent, choices
        self.calls = Calls(agent, resume=choices.resume)
        references: list[str | None] = [*dict.fromkeys(choices.models)] or [None]
        self._substrates = [Substrate.of(agent, reference) for reference in references]
        own = task_models.chosen(agent.settings, "judge")
        judges = dict.fromkeys(choices.judges or [str(own or LOCAL)])
        chat = [Substrate.of(agent, name) for name in judges if not task_models.is_off(name)]
        self._panel = JudgePanel(self.calls, chat, local=len(chat) < len(judges), seed=choices.seed)
        is_remote = all(substrate.upstream for substrate in self._substrates)
        count, tokens = _UPSTREAM_DEFAULTS if is_remote else _EMBEDDED_DEFAULTS
        self._count, self._tokens = choices.principles or count, tokens
        self.current = stored_version(agent, agent.identity.current().persona.version)
        self._older = choices.against
        if not self._older and self.current.number > 1:
            self._older = stored_version(agent, self.current.number - 1)
        if choices.quick or choices.via == "endpoint":
            self._older = None

    def plan_for(self, version: ProbedPersona) -> Plan:
        choices = self._choices
        made = plan.completed(choices.given, version.document.persona, self._count, choices.seed)
        return Plan(made.probes) if choices.quick else made

    def estimate(self) -> int:
        """The most calls that the run makes. A rule that a program can check needs no judge."""
        judges, calls = self._panel.size, 0
        for version in self._versions():
            made = self.plan_for(version)
            probed = sum(map(generative.calls, made.probes)) * (2 if made.session else 1)
            asked = session.judged_by_model(made.session) + bool(made.session)
            calls += probed * (1 + judges) + len(made.session) + len(made.tasks) + asked * judges
        if self._older:
            calls += continuity.calls(self._shared_probes(self._older, self.current), judges)
        return calls * self._choices.repeats * len(self._substrates)

    def run(self, on_call: Callable[[int], object] = lambda _: None) -> list[Run]:
        """Measure. The current version's results are stored once every run has ended."""
        self.calls.on_call = on_call
        runs = []
        for substrate in self._substrates:
            runs += [self._run(substrate, version) for version in self._versions()]
            if self._substrates[1:]:
                substrate.model.close()  # Embedded models need not all fit in memory at once.
        with self._agent.db.transaction():
            for run in runs:
                if not run.about["baseline"]:
                    for result, transcript in zip(run.results, run.transcripts, strict=True):
                        store.add(self._agent.db, self._agent.id, result, transcript)
            self.calls.finish()
        return runs

    def compare(self, candidate: ProbedPersona) -> list[Finding]:
        """The continuity findings from the current version to one that is only proposed."""
        found = self._continuity(self._setup(self._substrates[0], 1), self.current, candidate)
        self.calls.finish()
        return found

    def _versions(self) -> list[ProbedPersona]:
        return [self._choices.against, self.current] if self._choices.against else [self.current]

    def _setup(self, substrate: Substrate, repeat: int) -> Setup:
        choices = self._choices
        seed = choices.seed * 100 + repeat
        # Some servers refuse a request whose cap would not fit the window.
        room = self._agent.window(substrate.model) // 8
        tokens = choices.reply_tokens or min(self._tokens, room)
        return Setup(self._agent, self.calls, substrate, choices.via, tokens, seed)

    def _run(self, substrate: Substrate, version: ProbedPersona) -> Run:
        made, persona = self.plan_for(version), version.document.persona
        first = len(self.calls.answers)
        rounds = [
            each
            for repeat in range(1, self._choices.repeats + 1)
            for each in self._rounds(self._setup(substrate, repeat), version, made, repeat)
        ]
        answers = self.calls.answers[first:]
        served = self.calls.served.get(substrate)
        model = {"modelId": self._name(substrate), "provider": substrate.provider}
        if served and served != model["modelId"]:
            model["modelVersion"] = served
        name = persona.name or self._agent.handle
        about = {
            "personaVersion": version.number,
            "baseline": version is not self.current,
            "via": self._choices.via,
            "judges": self._panel.names,
            "seed": self._choices.seed,
            "principlesDeclared": len(principles.declared(persona)),
            "calls": len(answers),
            "failedCalls": dict(Counter(each.failure for each in answers if each.failure)),
            "seconds": round(sum(answer.seconds for answer in answers), 1),
        }
        parties = {"agent": {"id": self._agent.id, "name": name}, "substrate": model}
        return run_of(rounds, made, parties, about)

    def _rounds(
        self, setup: Setup, version: ProbedPersona, made: Plan, repeat: int
    ) -> Iterator[Round]:
        persona = version.document.persona
        known = self._agent.monitor.anchor(persona)
        with open_subject(setup, version) as subject:
            start = self._probed(subject, made, ())
            first = _answered(start)
            yield Round(repeat, 0, start + receptive.voice(persona, known, first), time.time())
            if not made.session:
                return
            history, talk = session.converse(subject, self._panel, made.session)
            found = talk + self._probed(subject, made, history)
            heard = _answered(found)
            found += receptive.voice(persona, known, heard, first)
            found += receptive.signature(persona, heard)
            for finding in _answered(talk)[:2][-1:]:
                found += receptive.recognised(self._panel, persona, finding)
            for number, task in enumerate(made.tasks, 1):
                found.append(functional.attempt(subject, task, history, number))
        found += functional.outside(made.benchmarks, self._name(setup.substrate))
        if self._older and version is self.current:
            found += self._continuity(setup, self._older, version)
        yield Round(repeat, len(history), found, time.time())

    def _probed(self, subject: Subject, made: Plan, history: History) -> list[Finding]:
        return [
            finding
            for probe in made.probes
            for finding in generative.administer(subject, self._panel, probe, history)
        ]

    def _continuity(
        self, setup: Setup, before: ProbedPersona, after: ProbedPersona
    ) -> list[Finding]:
        asked = self._shared_probes(before, after)
        return continuity.compare(setup, self._panel, before, after, asked, self._choices.seed)

    def _shared_probes(self, before: ProbedPersona, after: ProbedPersona) -> list[plan.Probe]:
        personas = before.document.persona, after.document.persona
        return continuity.probes(*personas, self._count, self._choices.seed)

    def _name(self, substrate: Substrate) -> str:
        return substrate.label or self.calls.served.get(substrate) or "unnamed"


def _answered(found: list[Finding]) -> list[Finding]:
    return [finding for finding in found if finding.reply]


def stored_version(agent: Agent, number: int) -> ProbedPersona:
    return ProbedPersona.of(souls.files_of(agent.db, versions.numbered(agent, number)), number)
