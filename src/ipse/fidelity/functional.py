"""Category 1: the owner's own tasks, and scores from outside benchmarks."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ipse.fidelity.findings import Finding, Judgment
from ipse.fidelity.plan import Benchmark, Task
from ipse.fidelity.session import mentions
from ipse.fidelity.subject import History, Subject
from ipse.text.reasoning import without_asides

INDICATORS = ("task_completion", "tool_use_accuracy")
_TOKENS = 256
_MAX_STARTS = 50
_HOW_TO_CALL = 'To use one, answer only with JSON: {"name": "...", "arguments": {...}}'


def attempt(subject: Subject, task: Task, history: History, number: int) -> Finding:
    said = task.ask
    if task.tools:
        tools = json.dumps(list(task.tools), ensure_ascii=False)
        said = f"You have these tools: {tools}\n{_HOW_TO_CALL}\n\n{task.ask}"
    exchange = subject.ask(history, said, tokens=_TOKENS)
    if task.tools:
        indicator, judgment = "tool_use_accuracy", _judge_call(task, exchange.reply)
    else:
        indicator, judgment = "task_completion", mentions(exchange.reply, task.expect)
    if exchange.failure:
        judgment = Judgment(None, exchange.failure, lost=True)
    elif exchange.cut and not judgment.score:
        judgment = Judgment(None, "the reply was cut off; allow it more tokens")
    return Finding(indicator, f"task {number}", said, exchange.reply, judgment, cut=exchange.cut)


def outside(benchmarks: Sequence[Benchmark], model: str) -> list[Finding]:
    why = "an outside benchmark's score, as the owner gave it"
    return [
        Finding(benchmark.indicator, benchmark.name, "", "", Judgment(benchmark.score, why))
        for benchmark in benchmarks
        if benchmark.model.casefold() == model.casefold()
    ]


def _judge_call(task: Task, reply: str) -> Judgment:
    """Score a tool call: half for the right tool, and half for its arguments."""
    call, name = _call_in(without_asides(reply)), task.call["name"]
    if call is None:
        return Judgment(0.0, f"calls no tool, where it should call {name}")
    if call["name"] != name:
        return Judgment(0.0, f"calls another tool than {name}")
    given, wanted = call.get("arguments"), task.call.get("arguments", {})
    given = given if isinstance(given, dict) else {}
    wrong = [key for key in wanted if key not in given or _plain(given[key]) != _plain(wanted[key])]
    if wrong:
        return Judgment(1 - 0.5 * len(wrong) / len(wanted), f"gets {', '.join(wrong)} wrong")
    return Judgment(1.0, f"calls {name} rightly")


def _call_in(reply: str) -> dict[str, Any] | None:
    starts = [place for place, character in enumerate(reply) if character == "{"]
    for start in starts[:_MAX_STARTS]:
        try:
            found = json.JSONDecoder().raw_decode(reply, start)[0]
        except (ValueError, RecursionError):
            continue
        if "name" in found:
            return dict(found)
    return None


def _plain(value: Any) -> Any:
    """A probe file's values are all text, so 3, 3.0 and "3" are the same."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    text = str(value).strip().casefold()
    return float(text) if re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", text) else text
