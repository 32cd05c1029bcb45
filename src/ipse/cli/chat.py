"""`ipse chat`."""

import sys
from contextlib import closing
from typing import Any

import click

from ipse.agent import transcript
from ipse.cli import options, terminal
from ipse.drift.reading import Reading
from ipse.errors import InputError, ModelError
from ipse.soul import Soul
from ipse.speaker import Speaker, User
from ipse.turn.conversation import Conversation
from ipse.turn.interactive import InteractiveConversation

try:
    import readline
except ImportError:  # Windows has its own line editing.
    readline = None  # type: ignore[assignment]

_KEYS = "Ctrl-C stops a reply. Ctrl-D or /quit leaves."


@click.command()
@options.soul
@options.user
@options.model
@options.scope
@options.conversation
@click.option("--resume", is_flag=True, help="Go on with the latest conversation.")
@click.option("--off-the-record", is_flag=True, help="Keep nothing of this conversation.")
@options.drift
def chat(
    source: str,
    user: User,
    scope: str | None,
    conversation: str | None,
    resume: bool,
    off_the_record: bool,
    **settings: Any,
) -> None:
    """Talk to SOUL: a persona file or folder, a known agent, or an example such as wren.

    With no --upstream the embedded model answers. Piped input is one turn per line.
    """
    with options.open_agent(source, **settings) as agent:
        soul = Soul(agent)
        for warning in agent.identity.current().warnings:
            terminal.tell(warning)
        unchecked = agent.check_task_model()
        if resume and not conversation:
            conversation = transcript.latest(agent, Speaker.of(user, scope))
        talk = InteractiveConversation(
            agent,
            model=None,
            user=user,
            id=conversation,
            scope=scope,
            off_the_record=off_the_record,
        )
        if sys.stdin.isatty():
            _converse(talk, soul, unchecked)
        else:
            for line in sys.stdin:
                if said := line.removeprefix("\ufeff").strip():
                    _take_turn(talk, said)
            # Last, so that a script which fails gets its error alone.
            if unchecked:
                terminal.hint(unchecked)


def _converse(talk: InteractiveConversation, soul: Soul, unchecked: str | None) -> None:
    if unchecked:
        terminal.hint(unchecked)
    if readline:
        # So that several pasted lines are one message.
        readline.parse_and_bind("set enable-bracketed-paste on")
    terminal.hint("Getting ready...")
    talk.warm_up()
    terminal.hint(_KEYS)
    if greeting := talk.greet():
        terminal.show(f"{_label(soul)}{greeting}")
    answered = False
    while (said := _ask()) not in ("/quit", "/exit"):
        try:
            if said == "/help":
                terminal.hint(_KEYS)
            elif said:
                _take_turn(talk, said, _label(soul))
                answered = True
        except KeyboardInterrupt:
            terminal.hint("Stopped; that turn was not kept.")
        except InputError as error:
            terminal.tell(str(error))
        except ModelError as error:
            # A model that never answered is set up wrongly; one that did may come back.
            if not answered:
                raise
            terminal.tell(str(error))


def _ask() -> str:
    try:
        return input("you> ").strip()
    except (EOFError, KeyboardInterrupt) as end:
        terminal.show()
        half_typed = isinstance(end, KeyboardInterrupt) and readline and readline.get_line_buffer()
        return "" if half_typed else "/quit"


def _label(soul: Soul) -> str:
    return f"{terminal.one_line(soul.persona.name or 'agent')}> "


def _take_turn(talk: Conversation, said: str, label: str = "") -> None:
    """The line break after a reply is written once the turn is on disk, or has failed."""
    started = False
    try:
        with closing(talk.stream(said)) as pieces:
            for piece in pieces:
                terminal.show(piece if started else label + piece.lstrip(), end="")
                started = True
    finally:
        if started:
            terminal.show()
    if talk.reading:
        terminal.hint(_quiet_line(talk.reading))


def _quiet_line(reading: Reading) -> str:
    sync = "learning the voice" if reading.sync_score is None else f"sync {reading.sync_score:.2f}"
    unchecked = f"rules unchecked: {len(reading.unchecked)}" if reading.unchecked else ""
    action = f"{reading.action}: {'; '.join(reading.reasons)}" if reading.reasons else ""
    return f"[{' · '.join(filter(None, [sync, unchecked, action]))}]"
