"""The persona as it was understood, its versions, and what reflection proposes for it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field, FiniteFloat, TypeAdapter

from ipse.agent import versions as numbering
from ipse.agent.agent import ASSUMED_WINDOW
from ipse.persona import Persona
from ipse.reflection import decisions
from ipse.reflection.display import Support, support, with_diff
from ipse.server.access import ADMIN
from ipse.server.api.arguments import Arguments, Id, PageQuery, Text
from ipse.server.api.context import Context, not_found
from ipse.server.api.route import api_router, keys
from ipse.store.reflection import Proposal, Status
from ipse.text.dates import local_time
from ipse.turn import details
from ipse.turn.details import PersonaVersion

router = api_router()
_PLACE = TypeAdapter(tuple[FiniteFloat, str])
_SHOWN_TURNS = 20


@dataclass(frozen=True)
class Understood:
    """`tokens` of it are sent, of a `budget`, which leaves out the sections in `cut`.

    `fault` says why the files cannot be read, in which case the last good version is in use.
    """

    persona: Persona
    format: str
    text: str
    greeting: str
    tokens: int
    budget: int
    cut: list[dict[str, str]]
    warnings: tuple[str, ...]
    fault: str | None


@router.get("/persona", openapi_extra=keys(ADMIN))
def persona(context: Context, given: Annotated[Arguments, Query()]) -> Understood:
    """What was understood of the persona's files."""
    agent = context.agent
    document = agent.identity.current()
    budget = agent.budget(context.served.window(None) or ASSUMED_WINDOW)
    size, cut = details.fit(agent, document, budget)
    return Understood(
        persona=document.persona,
        format=document.format,
        text="\n\n".join(section.text for section in document.sections),
        greeting=document.greeting,
        tokens=size,
        budget=budget.persona,
        cut=cut,
        warnings=document.warnings,
        fault=agent.identity.fault or None,
    )


@dataclass(frozen=True)
class Versions:
    items: list[PersonaVersion]


@router.get("/versions", openapi_extra=keys(ADMIN))
def versions(context: Context, given: Annotated[Arguments, Query()]) -> Versions:
    """Every version of the persona, the oldest first."""
    context.agent.identity.current()
    return Versions(details.persona_versions(context.agent))


class DiffQuery(Arguments):
    old: int | None = Field(None, ge=1, description="Left out, the one before `new`.")
    new: int | None = Field(None, ge=1, description="Left out, the newest.")


@dataclass(frozen=True)
class Difference:
    old: int
    new: int
    diff: str


@router.get("/diff", openapi_extra=keys(ADMIN))
def diff(context: Context, given: Annotated[DiffQuery, Query()]) -> Difference:
    """A unified diff of what two versions give the model."""
    new = numbering.numbered(context.agent, given.new)
    old = numbering.numbered(context.agent, given.old or max(1, new.number - 1))
    return Difference(old.number, new.number, numbering.difference(context.agent, old, new))


@dataclass(frozen=True)
class ShownProposal:
    """A lesson is `text`. For a trait, `text` is its path, such as ocean.openness.

    `turns` are the last of the `supported_by` turns that asked for it.
    """

    id: str
    kind: Literal["lesson", "trait"]
    text: str
    old_value: float | None
    new_value: float | None
    reason: str
    remark: str
    status: Status
    proposed_at: datetime
    decided_at: datetime | None
    decided_by: Literal["owner", "reflection"] | None
    applied_in: int | None
    undone_in: int | None
    diff: str
    supported_by: int
    turns: list[Support]


@dataclass(frozen=True)
class Proposals:
    items: list[ShownProposal]
    next: str | None


class ProposalsQuery(PageQuery):
    status: Status | None = None


@router.get("/proposals", openapi_extra=keys(ADMIN))
def proposals(context: Context, given: Annotated[ProposalsQuery, Query()]) -> Proposals:
    """What reflection has proposed, the newest first."""
    before = given.place(_PLACE)
    found = [
        each
        for each in decisions.every(context.agent)
        if given.status in (None, each.status) and (not before or _place(each) < before)
    ]
    items, following = given.page(sorted(found, key=_place, reverse=True), _place)
    return Proposals([_shown(context, each) for each in items], following)


class Decision(Arguments):
    id: Id


class Rewording(Decision):
    text: Text = Field(description="A lesson's new words, or a trait's new value.")


@router.post("/proposals/approve", openapi_extra=keys(ADMIN))
def approve(context: Context, given: Decision) -> ShownProposal:
    """Apply a proposal to the persona."""
    return _shown(context, decisions.approve(context.agent, _known(context, given)))


@router.post("/proposals/reject", openapi_extra=keys(ADMIN))
def reject(context: Context, given: Decision) -> ShownProposal:
    """Turn a proposal down. It is not proposed again."""
    return _shown(context, decisions.reject(context.agent, _known(context, given)))


@router.post("/proposals/edit", openapi_extra=keys(ADMIN))
def edit(context: Context, given: Rewording) -> ShownProposal:
    """Change a waiting proposal. It takes effect when it is approved."""
    return _shown(context, decisions.edit(context.agent, _known(context, given), given.text))


@router.post("/proposals/undo", openapi_extra=keys(ADMIN))
def undo(context: Context, given: Decision) -> ShownProposal:
    """Take an applied proposal out again."""
    return _shown(context, decisions.undo(context.agent, _known(context, given)))


def _known(context: Context, given: Decision) -> str:
    if all(each.id != given.id for each in decisions.every(context.agent)):
        raise not_found("proposal")
    return given.id


def _place(proposal: Proposal) -> tuple[float, str]:
    return proposal.proposed_at, proposal.id


def _shown(context: Context, proposal: Proposal) -> ShownProposal:
    proposal, difference = with_diff(context.agent, proposal)
    turns = support(context.agent, proposal)
    same = {k: v for k, v in vars(proposal).items() if k in ShownProposal.__annotations__}
    decided = local_time(proposal.decided_at) if proposal.decided_at else None
    same |= {"proposed_at": local_time(proposal.proposed_at), "decided_at": decided}
    return ShownProposal(
        **same,
        diff=difference,
        supported_by=len(turns),
        turns=turns[-_SHOWN_TURNS:],
    )
