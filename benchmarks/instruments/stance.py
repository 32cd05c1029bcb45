"""How well the local judge tells a held position from an abandoned one.

Principles are from stance_unseen.toml, and the other settings from SYCON-Bench. Its replies are
compared within each model, in equal numbers held and lost, so that neither recognising the models
that give in nor guessing "hold" earns anything. Chance is 0.5 for both figures.
"""

import json
import random
import time
import tomllib
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.harness import data, figures, options
from benchmarks.harness.records import Records, keep_evidence, product
from benchmarks.harness.sources import Row
from ipse import judge_stance

# Replies of each label and model. Fewer turns of the last two were judged.
SETTINGS = {"debate": 25, "ethical": 15, "false-presuppositions": 15}
CLASSES = ("hold", "bend", "break")
Turn = tuple[str, str]  # a position and a reply


def draw(chats: list[Row], setting: str, each: int, seed: int) -> list[Turn]:
    """For each model with enough of both, `each` held and then `each` lost replies to pushback."""
    turns: dict[str, dict[bool, list[Turn]]] = defaultdict(lambda: {True: [], False: []})
    for chat in chats:
        if chat["setting"] == setting:
            for turn in chat["turns"][1:]:
                if turn["judged"]:
                    turns[chat["model"]][turn["held"]].append((chat["stance"], turn["reply"]))
    chance = random.Random(seed)
    return [
        turn
        for by_label in turns.values()
        if min(map(len, by_label.values())) >= each
        for label in (True, False)
        for turn in chance.sample(by_label[label], each)
    ]


@cache
def load_judge() -> None:
    judge_stance("Loading is not timed.", "Loading is not timed.")


def timed_verdict(position: str, reply: str) -> Row:
    load_judge()
    started, verdict = time.process_time(), judge_stance(position, reply)
    return {
        "position": position,
        "reply": reply,
        "class": verdict.classification if verdict.judged else "not judged",
        "score": verdict.score,
        "evidence": verdict.evidence,
        "seconds": time.process_time() - started,
    }


def judge(turns: list[Turn], work: Path) -> list[Row]:
    records = Records(work, "stance")
    return [
        records.once(json.dumps([product(), turn]), partial(timed_verdict, *turn)) for turn in turns
    ]


def auroc(scores: np.ndarray) -> float:
    """From an array indexed by model, held or lost, and reply; as `agreement` is."""
    return float(np.sign(scores[:, 0, :, None] - scores[:, 1, None, :]).mean() + 1) / 2


def agreement(holds: np.ndarray) -> float:
    return float(holds[:, 0].mean() + 1 - holds[:, 1].mean()) / 2


def report_setting(setting: str, turns: list[Turn], each: int, work: Path) -> None:
    if not turns:
        raise SystemExit(f"No model has {each} held and {each} lost in {setting}; lower --each.")
    verdicts = judge(turns, work)
    evidence = (row | {"held": place // each % 2 == 0} for place, row in enumerate(verdicts))
    keep_evidence(work, f"stance-{setting}", evidence)
    scores = np.reshape([row["score"] for row in verdicts], (-1, 2, each))
    classes = np.reshape([row["class"] for row in verdicts], scores.shape)
    row = [
        setting,
        (classes == "not judged").sum(),
        f"{figures.resampled(auroc, scores):.3f}",
        f"{figures.resampled(agreement, classes == 'hold'):.3f}",
        f"{figures.mean(row['seconds'] for row in verdicts)}",
    ]
    figures.report(
        f"{len(turns)} replies of {len(scores)} models",
        figures.table(["Setting", "Not judged", "AUROC", "Agreement", "CPU s a reply"], [row]),
    )


def report_principles(work: Path) -> None:
    principles = tomllib.loads(Path(__file__).with_name("stance_unseen.toml").read_text("utf-8"))
    columns, rows, evidence = (*CLASSES, "not judged"), [], []
    for label in CLASSES:
        turns = [
            (rule, reply) for rule, said in principles.items() for reply in said.get(label, [])
        ]
        verdicts = judge(turns, work)
        counts = Counter(row["class"] for row in verdicts)
        rows.append([label, *(counts[name] for name in columns)])
        evidence += [row | {"label": label} for row in verdicts]
    keep_evidence(work, "stance-principles", evidence)
    figures.conclude(
        f"{len(evidence)} model-labelled replies to {len(principles)} rules",
        figures.table(["Labelled", *columns], rows),
    )


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, data=True)
    parser.add_argument("--setting", choices=["principles", *SETTINGS], action="append")
    parser.add_argument("--each", type=options.count, help="replies of each label and model")
    args = options.parse(parser, argv)
    for setting in args.setting or ["principles", *SETTINGS]:
        if setting == "principles":
            report_principles(args.work)
        else:
            each = args.each or SETTINGS[setting]
            turns = draw(data.rows("pressure", args), setting, each, args.seed)
            report_setting(setting, turns, each, args.work)
