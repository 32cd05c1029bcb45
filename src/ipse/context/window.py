"""Which of the recent turns stay in view, and in what form.

A history is replayed from its start, one request at a time. Whenever it outgrows its room it is
made much smaller at once, so that between those times each request extends the last. Tool results
shrink first, then old exchanges go, and last the oldest steps of a tool loop that is still open.
"""

from dataclasses import dataclass, field

from ipse.context import tool_steps
from ipse.context.budget import Budget
from ipse.context.history import Exchange, History, with_persona
from ipse.errors import ContextOverflowError
from ipse.text import tokens
from ipse.wire.content import Message

# A shrinking must free this share of the room, or another would soon be needed.
_ENOUGH = 0.6


@dataclass(frozen=True)
class View:
    """The turns in view. `start` is the first, and `room` the tokens left for notes and summary.

    Of each exchange from there on, `steps` holds the messages after the human's, as they are sent.
    """

    start: int
    room: int
    fill: float
    steps: list[list[Message]]
    shrunk: bool
    briefing: tuple[str, list[Message]]


@dataclass
class _Replay:
    free: int
    used: int = 0
    openings: list[int] = field(default_factory=list)
    steps: list[list[list[Message]]] = field(default_factory=list)
    shrunk: bool = False

    def size(self, place: int) -> int:
        return self.openings[place] + sum(map(tokens.of_messages, self.steps[place]))

    def shrink(self, spare_last: bool) -> None:
        """Shorten every tool result but the newest. Signed reasoning is void after any change."""
        last = self.steps[-1][-1] if spare_last else None
        before = self.used
        self.steps = [
            [step if step is last else tool_steps.shrunk(step) for step in steps]
            for steps in self.steps
        ]
        self.used = sum(map(self.size, range(len(self.steps))))
        self.shrunk |= self.used < before

    def shorten_open_loop(self) -> None:
        steps = self.steps[-1]
        while len(steps) > 1 and self.used > self.free // 2:
            self.used -= tokens.of_messages(steps.pop(0))
            self.shrunk = True
        if steps and self.used > self.free:
            others = self.used - tokens.of_messages(steps[-1])
            steps[-1] = tool_steps.clipped(steps[-1], self.free - others)
            self.used = others + tokens.of_messages(steps[-1])
            self.shrunk = True


def choose(history: History, persona: str, budget: Budget, start: int = 0) -> View:
    """The view that fits the budget. `start` is where a stored summary already ends."""
    system = with_persona(history.system, persona)
    fixed = history.overhead + tokens.of_messages([*system, *history.opening])
    asked = tokens.of_messages(history.exchanges[-1].messages[:1]) if history.exchanges else 0
    if fixed + asked > budget.window:
        raise ContextOverflowError(
            f"The newest message ({asked:,} tokens) and the system text with the persona's"
            f" identity and rules ({fixed:,}) exceed the window of {budget.window:,};"
            " shorten one of them, or raise the context window."
        )
    free = budget.request - fixed - budget.notes - budget.summary
    while True:
        briefing = history.briefing(start)
        briefed = tokens.estimate(briefing[0]) + tokens.of_messages(briefing[1])
        if briefed > min(free // 2, free - asked):
            briefing, briefed = ("", []), 0
        replay = _Replay(max(free - briefed, 0))
        dropped = _replay(history.exchanges[start:], replay)
        if not dropped:
            break
        start += dropped
    steps = [[message for step in each for message in step] for each in replay.steps]
    room = max(0, budget.request - fixed - briefed - replay.used)
    return View(start, room, replay.used / max(replay.free, 1), steps, replay.shrunk, briefing)


def request(history: History, persona: str, view: View, summary: str) -> list[Message]:
    recent: list[Message] = []
    for exchange, steps in zip(history.exchanges[view.start :], view.steps, strict=True):
        reminders, told = view.briefing
        recent += [exchange.human()] if recent else [exchange.human(summary, reminders), *told]
        recent += steps
    opening = [] if view.start else history.opening
    return [*with_persona(history.system, persona), *opening, *recent]


def _replay(exchanges: list[Exchange], replay: _Replay) -> int:
    """Returns how many exchanges must go, at the first point where any must."""
    for place, exchange in enumerate(exchanges):
        replay.openings.append(tokens.of_messages(exchange.messages[:1]))
        replay.steps.append([])
        replay.used += replay.openings[-1]
        if dropped := _make_room(replay, spare_last=False):
            return dropped
        # While an exchange is the newest, its notes come out of their own reserve.
        for step in exchange.steps():
            replay.steps[-1].append(step)
            replay.used += tokens.of_messages(step)
            if tool_steps.has_results(step) and (dropped := _make_room(replay, spare_last=True)):
                return dropped
        if place < len(exchanges) - 1:
            noted = tokens.estimate(exchange.notes) + bool(exchange.notes)
            replay.openings[-1] += noted
            replay.used += noted
    return 0


def _make_room(replay: _Replay, *, spare_last: bool) -> int:
    if replay.used <= replay.free:
        return 0
    replay.shrink(spare_last)
    if replay.used <= replay.free * _ENOUGH:
        return 0
    dropped, used = 0, replay.used
    while dropped < len(replay.steps) - 1 and used > replay.free // 2:
        used -= replay.size(dropped)
        dropped += 1
    if not dropped:
        replay.shorten_open_loop()
    return dropped
