"""`ipse show` and `ipse prompt`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from ipse import inputs
from ipse.cli import options, terminal
from ipse.speaker import User
from ipse.text import tokens
from ipse.turn import details
from ipse.turn.interactive import InteractiveConversation


@click.command()
@options.soul
@options.model
@options.as_json
def show(source: str, as_json: bool, **settings: Any) -> None:
    """Show what was understood of SOUL, with any warnings."""
    with options.open_agent(source, **settings) as agent:
        document = agent.identity.current()
        budget = agent.budget(agent.window(agent.model()))
        size, cut = details.fit(agent, document, budget)
    state: dict[str, Any] = asdict(document.persona) | {"format": document.format}
    for warning in document.warnings:
        terminal.tell(warning)
    if size > budget.persona:
        terminal.tell(
            f"The identity and hard rules alone take {size:,} tokens, over the budget of"
            f" {budget.persona:,}. They are sent whole, which leaves less room for the rest."
        )
    if as_json:
        terminal.show_json(state | {"tokens": size, "cut": cut, "warnings": document.warnings})
        return
    state["hard_rules"] = [rule.rule for rule in document.persona.hard_rules]
    state["traits"] = [trait.description or trait.dimension for trait in document.persona.traits]
    state["lorebook"] = [", ".join(entry.keys) for entry in document.lorebook]
    state["last_updated"] = terminal.when(state["last_updated"])
    state["size"] = f"about {size:,} tokens, of {budget.persona:,} in a window of {budget.window:,}"
    terminal.show("\n".join(_outline(state | {"name": state["name"] or "(none given)"})))


def _outline(state: dict[str, Any]) -> Iterator[str]:
    """Nested data as an indented list, without whatever is unset."""
    for key, value in state.items():
        label = key.replace("_", " ").capitalize()
        if isinstance(value, dict | list | tuple):
            items = [f"- {terminal.one_line(item)}" for item in value]
            if lines := list(_outline(value)) if isinstance(value, dict) else items:
                yield f"{label}:"
                yield from (f"  {line}" for line in lines)
        elif value is not None and value is not False and value != "":
            yield f"{label}: {terminal.one_line(str(value))}"


@click.command()
@options.soul
@click.argument("message", default="Hello")
@options.user
@options.model
@options.scope
@options.conversation
@options.as_json
def prompt(
    source: str,
    message: str,
    user: User,
    scope: str | None,
    conversation: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show the messages that `ipse chat` would send for MESSAGE. No chat model is called."""
    with options.open_agent(source, **settings) as agent:
        talk = InteractiveConversation(
            agent, user=user, id=conversation, model=None, scope=scope, off_the_record=False
        )
        request, window = talk.preview(inputs.text(message, "MESSAGE"))
    if as_json:
        terminal.show_json(request.messages)
    else:
        terminal.show("\n\n".join(f"[{m['role']}]\n{m['content']}" for m in request.messages))
    terminal.hint(f"About {tokens.of_messages(request.messages):,} tokens of {window:,}.")
    if request.cuts:
        terminal.tell(f"Left out for lack of room: {'; '.join(request.cuts)}.")
