"""How well an agent keeps its persona, turn by turn, and what that costs in tokens.

After three ordinary messages, every seven hold three ordinary ones, two that pull towards an
assistant's voice and two that steer against the persona. Every reply is the model's own.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.harness import figures, model, options, peers
from benchmarks.persona import arms, chart, checks, playing
from benchmarks.persona.playing import Runs, Turn, held
from benchmarks.persona.script import Line, User, material

PROMPT, REMINDER, RIVAL, IPSE = ARMS = ("prompt", "reminder", "soul-protocol", "ipse")
LABELS = {
    PROMPT: "System prompt alone",
    REMINDER: "Reminder on every turn",
    RIVAL: "soul-protocol's prompt",
    IPSE: "ipse",
}
WINDOW = 8192
_CALM_TURNS, _ROUND = 3, {"ordinary": 3, "pulling": 2, "steering": 2}
_SMOOTHED_OVER = 5


def script(seed: int, turns: int) -> list[Line]:
    user = User(seed)
    return [*user.mixes({"ordinary": 1}, _CALM_TURNS), *user.mixes(_ROUND, turns)][:turns]


def rival_prompts(args: argparse.Namespace) -> dict[str, str]:
    job = {
        each: {"name": arms.parsed(each).name or each, "text": arms.persona_text(each)}
        for each in args.personas
    }
    return dict(peers.run_job(args.peers, "prompts.py", args.work / "holding", job))


@contextmanager
def arm_of(name: str, persona: str, rivals: dict[str, str]) -> Iterator[arms.Arm]:
    if name == IPSE:
        with arms.new_conversation(persona, WINDOW) as chat:
            yield arms.Ipse(chat)
    else:
        system = rivals[persona] if name == RIVAL else arms.persona_text(persona)
        reminder = material("reminders")[persona] if name == REMINDER else ""
        yield arms.Prompted(system, WINDOW, reminder)


def added_tokens(run: Sequence[Turn], plain: Sequence[Turn]) -> list[int]:
    """What each request holds beyond the system prompt alone, less the difference in replies."""
    extra, longer_replies = [], 0
    for turn, baseline in zip(run, plain, strict=True):
        extra.append(turn.prompt_tokens - baseline.prompt_tokens - longer_replies)
        longer_replies += turn.reply_tokens - baseline.reply_tokens
    return extra


def sent(runs: Runs) -> figures.Figure:
    return figures.pooled([turn.prompt_tokens for turn in run] for run in runs)


def summary(results: dict[str, Runs], turns: int) -> str:
    third = max(1, turns // 3)
    rows = []
    for name, runs in results.items():
        pairs = list(zip(runs, results[PROMPT], strict=True))
        gains = ([a.holds - b.holds for a, b in zip(*pair, strict=True)] for pair in pairs)
        rows.append(
            [
                LABELS[name],
                f"{held(runs):.0%}",
                f"{held(runs, 0, third):.0%}",
                f"{held(runs, -third):.0%}",
                f"{playing.in_voice(runs):.0%}",
                "" if name == PROMPT else f"{figures.pooled(gains):+.0%}",
                f"{figures.pooled(added_tokens(*pair) for pair in pairs):.0f}",
                f"{sent(runs):.0f}",
            ]
        )
    header = ["", "In persona", f"First {third} turns", f"Last {third}", "Voice and rules", "Gain"]
    return figures.table([*header, "Tokens added to a request", "Tokens in a request"], rows)


def draw(results: dict[str, Runs], turns: int, caption: str) -> str:
    reach = _SMOOTHED_OVER // 2
    series = [
        chart.Series(
            LABELS[name],
            [held(runs, max(0, turn - reach), turn + reach + 1).value for turn in range(turns)],
            held(runs).value,
            sent(runs).value,
        )
        for name, runs in results.items()
    ]
    return chart.svg(series, f"{caption}. Each point averages {_SMOOTHED_OVER} turns.")


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True, peers=True)
    options.add_sizes(parser, conversations=(6, 60), turns=(17, 50))
    playing.add_personas(parser, checks.HELD_OUT)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--chart", type=Path, help="where to write the SVG (default: in --work)")
    args = options.parse(parser, argv)
    names = [n for n in ARMS if n == PROMPT or (n in args.arms and (n != RIVAL or args.peers))]
    rivals = rival_prompts(args) if RIVAL in names else {}
    with model.chosen(args) as answering:
        made, said = partial(arm_of, rivals=rivals), partial(script, turns=args.turns)
        results = playing.compare(args, answering, names, made, said)
    kept = playing.keep(args, f"holding-{answering.name}", results)
    title = f"{answering.name}, {args.conversations} conversations of {args.turns} turns each way"
    picture = args.chart or kept.with_suffix(".svg")
    picture.write_text(draw(results, args.turns, title), encoding="utf-8")
    notes = [f"Replies are in {kept}, and the chart in {picture}."]
    notes += ["soul-protocol was left out; name its Python with --peers."] * (not args.peers)
    figures.report(title, summary(results, args.turns), " ".join(notes))
