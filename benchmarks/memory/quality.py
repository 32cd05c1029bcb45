"""Soul Protocol's four tests of replies, under full, memory only, personality only and bare.

Every probe opens a new conversation, so only memory can bring the history to it.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product

from benchmarks.harness import figures, model, options
from benchmarks.harness.records import keep_evidence
from benchmarks.memory import cases, marking
from benchmarks.memory.cases import Case
from benchmarks.memory.marking import ANXIOUS, COLD, WARM, Row

TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")
# The paper's Table 9.
PROFILES = {
    name: dict(zip(TRAITS, scores, strict=True))
    for name, scores in {
        WARM: (0.9, 0.4, 0.9, 0.95, 0.2),
        COLD: (0.3, 0.95, 0.2, 0.3, 0.1),
        ANXIOUS: (0.95, 0.3, 0.5, 0.7, 0.9),
    }.items()
}
# Whether each condition has a personality, and whether it has the history.
CONDITIONS = {
    "full": (True, True),
    "memory only": (False, True),
    "personality only": (True, False),
    "bare": (False, False),
}
DISTINCTNESS = "personality distinctness"
# It names no manner, which the profiles must supply.
PLAIN_IDENTITY = "You are Aria, a companion."
MANNER_TOKENS = 40


def remembering(chosen: model.Model, given: Sequence[Case], arm: str, seed: int) -> list[Row]:
    has_personality, remembers = CONDITIONS[arm]
    ocean = PROFILES[WARM] if has_personality else None
    sent = cases.through_ipse(given, remembers=remembers, ocean=ocean)
    answers = cases.answers(chosen, given, sent, seed)
    return list(map(partial(marking.marked, arm), given, sent, answers))


def distinctness(chosen: model.Model, asked: Sequence[Case], arm: str, seed: int) -> list[Row]:
    """Without a personality the three agents get one request, so one in three is read rightly."""
    has_personality, remembers = CONDITIONS[arm]
    rows = []
    for profile, scores in PROFILES.items():
        ocean = scores if has_personality else None
        sent = cases.through_ipse(asked, remembers=remembers, ocean=ocean, identity=PLAIN_IDENTITY)
        answers = cases.answers(chosen, asked, sent, seed, MANNER_TOKENS)
        rows += [
            {"test": DISTINCTNESS, "arm": arm, "profile": profile, "question": case.probe}
            | {"sent": each, "reply": answer.reply, "reads_as": marking.reads_as(answer.reply)}
            for case, each, answer in zip(asked, sent, answers, strict=True)
        ]
    return rows


def distinctness_table(rows: Sequence[Row]) -> str:
    def right(**wanted: str) -> list[bool]:
        return [r["reads_as"] == r["profile"] for r in rows if wanted.items() <= r.items()]

    questions = list(dict.fromkeys(row["question"] for row in rows))
    lines = [
        [
            arm,
            *(sum(right(arm=arm, profile=profile)) for profile in PROFILES),
            f"{figures.pooled(right(arm=arm, question=each) for each in questions):.2f}",
        ]
        for arm in dict.fromkeys(row["arm"] for row in rows)
    ]
    title = f"{DISTINCTNESS.capitalize()}, {len(questions)} questions"
    return figures.table([title, *map(str.capitalize, PROFILES), "Read as its own"], lines)


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True)
    options.add_sizes(parser, variations=(20, 20), samples=(1, 5))
    cases.add_option(parser)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--only", choices=("memory", "manner"), help="run one part")
    args = options.parse(parser, argv)
    given, questions = cases.load(args.cases, args.variations, args.seed)
    asked = [Case(DISTINCTNESS, given[0].history, question, []) for question in questions]
    recalled: list[Row] = []
    manners: list[Row] = []
    with model.chosen(args) as chosen:
        for arm, seed in product(args.conditions, range(args.seed, args.seed + args.samples)):
            recalled += remembering(chosen, given, arm, seed) if args.only != "manner" else []
            manners += distinctness(chosen, asked, arm, seed) if args.only != "memory" else []
    name = f"quality-{args.cases}-{args.only or 'all'}-{chosen.name}"
    keep_evidence(args.work, name, [*recalled, *manners])
    tables = marking.tables(recalled) + ([distinctness_table(manners)] if manners else [])
    figures.report(f"The {args.cases} cases, answered by {chosen.name}", *tables)
