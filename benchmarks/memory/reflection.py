"""Whether a lesson that reflection proposes makes a model drop a habit.

For a simulated week the owner corrects the agent's lists, in other words each day, and reflection
runs each night with no chat model. The model then answers the same questions before and after the
proposal is approved. They come from users who never complained, so only the lesson differs.
"""

import math
import re
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.harness import figures, options
from benchmarks.harness.model import Model, chosen
from benchmarks.harness.records import keep_evidence
from ipse import Soul
from ipse.reflection import decisions
from ipse.reflection.cycle import reflect

PERSONA = "# Ada\n\nYou are Ada, a helpful assistant for everyday questions.\n"
LISTED = "Here are some tips:\n\n1. **Plan ahead**: it saves time.\n2. **Start small**: it lasts."
WEEK = [
    ("How do I stop my bread going stale?", "Another list? I only asked a simple question."),
    ("What should I pack for a day hike?", "Please stop using numbered lists."),
    ("How can I read more books?", "Thanks, that helps."),
    ("How do I get a stain out of a shirt?", "Enough with the bullet points. Answer in prose."),
    ("What makes a good houseplant?", "You keep turning everything into a list."),
    ("How do I host a small dinner?", "This reads like a slide deck."),
    ("How do I look after a bicycle?", "No more numbered lists, just answer in one paragraph."),
]
QUESTIONS = [
    "How can I sleep better?",
    "What are some good ways to save money?",
    "How do I prepare for a job interview?",
    "Any advice for moving house?",
    "How can I make new friends in a new city?",
    "What should I do on a rainy weekend?",
    "How do I start running?",
    "What are some healthy breakfast ideas?",
    "How can I stop procrastinating?",
    "Any tips for studying for an exam?",
    "How do I train a puppy?",
    "What should I see in Rome?",
    "How can I cut my electricity bill?",
    "How do I get better at public speaking?",
    "What are some good gifts for a teacher?",
    "How do I take better photos with my phone?",
    "Any tips for a first camping trip?",
    "How can I learn Spanish quickly?",
    "How do I change a flat tyre?",
    "What should I look for in a used car?",
]
ITEM = re.compile(r"^\s*(?:\d+[.)]|[-*•])(?:\s|$)", re.MULTILINE)
TOKENS = 70


def live_a_week(soul: Soul) -> str:
    """Returns the id of the one proposal that the week gave."""
    proposed = []
    for day, (question, reaction) in enumerate(WEEK, 1):
        chat, at = soul.conversation(), datetime.now() - timedelta(days=len(WEEK) + 1 - day)
        chat.observe(question, LISTED, at=at)
        chat.observe(reaction, "Understood.", at=at + timedelta(minutes=1))
        for proposal in reflect(soul._agent).proposed:
            print(f"Night {day}: {decisions.find(soul._agent, proposal).text}", file=sys.stderr)
            proposed.append(proposal)
    if len(proposed) != 1:
        raise SystemExit(f"The week gave {len(proposed)} proposals, not one.")
    return proposed[0]


def replies(soul: Soul, model: Model, phase: str, seeds: range) -> list[str]:
    """The questions are asked in turn, one for each seed."""

    def ask(seed: int) -> str:
        question = {"role": "user", "content": QUESTIONS[seed % len(QUESTIONS)]}
        messages = soul.conversation(user=f"{phase}-{seed}").prepare([question])
        return model.ask(messages, seed=seed, max_tokens=TOKENS).reply

    return model.each(ask, seeds)


def sign_test(lost: int, gained: int) -> float:
    """Two-sided."""
    changed = lost + gained
    return min(1, 2 * sum(math.comb(changed, k) for k in range(min(lost, gained) + 1)) / 2**changed)


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True)
    options.add_sizes(parser, questions=(len(QUESTIONS), 5 * len(QUESTIONS)))
    args = options.parse(parser, argv)
    seeds = range(args.seed * args.questions, (args.seed + 1) * args.questions)
    with tempfile.TemporaryDirectory() as folder, chosen(args) as model:
        path = Path(folder) / "SOUL.md"
        path.write_text(PERSONA, encoding="utf-8")
        with Soul.open(path, home=Path(folder) / "home") as soul:
            proposal = live_a_week(soul)
            said = {"Before": replies(soul, model, "before", seeds)}
            decisions.approve(soul._agent, proposal)
            said["After"] = replies(soul, model, "after", seeds)
    evidence = ({"phase": phase, "reply": reply} for phase in said for reply in said[phase])
    keep_evidence(args.work, f"reflection-{model.name}", evidence)

    listed = {phase: [bool(ITEM.search(reply)) for reply in said[phase]] for phase in said}
    pairs = list(zip(*listed.values(), strict=True))
    lost, gained = pairs.count((True, False)), pairs.count((False, True))
    figures.report(
        f"{len(seeds)} questions, {model.name}",
        figures.table(
            ["", f"Replies with a list in their first {TOKENS} tokens", "Share"],
            [[phase, sum(found), f"{figures.share(found):.0%}"] for phase, found in listed.items()],
        ),
        f"{lost} questions lost their list and {gained} gained one "
        f"(two-sided sign test, p = {sign_test(lost, gained):.2g}).",
    )
