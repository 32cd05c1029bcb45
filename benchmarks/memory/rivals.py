"""One model answers from ipse's memory, soul-protocol's, mem0's and none; also on LoCoMo.

Each system meets the histories of `quality` in its own way, and writes its own request. On LoCoMo
each only retrieves, and its top turns go into the same prompt.
"""

import argparse
import hashlib
import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.harness import data, figures, model, options
from benchmarks.harness.peers import PEERS, SCRIPTS, run_job
from benchmarks.harness.records import Records, keep_evidence
from benchmarks.memory import cases, marking, recall_quality
from benchmarks.memory.cases import Case, Messages
from benchmarks.memory.marking import Row
from ipse.models.encoder import load_encoder

K = 5
NO_MEMORY = "no memory"
ANSWER_TOKENS = 16
TASK = "Answer the question from the messages. Give only the answer, in a few words."
_UNCOUNTED = frozenset(("a", "an", "the", "and"))
# Without its keywords mem0 retrieves less, so it is not asked to answer.
_WEAKER, _STRONGER = "mem0", "mem0 with keywords"


def through_peer(python: str, peer: str, given: Sequence[Case], records: Records) -> list[Messages]:
    encoder, script = load_encoder(), "converse.py"
    job = {
        "peer": peer,
        "model": encoder.name,
        "dimensions": encoder.dimensions,
        "name": cases.NAME,
        "identity": cases.IDENTITY,
        "reply": cases.REPLY,
        "limit": K,
        "cases": [(case.history, case.probe) for case in given],
    }

    def run() -> object:
        with tempfile.TemporaryDirectory() as folder:
            return run_job(python, script, Path(folder), job | {"folder": folder})

    inputs = json.dumps([python, job, (SCRIPTS / script).read_text("utf-8")])
    requests: list[Messages] = records.once(hashlib.sha256(inputs.encode()).hexdigest(), run)
    return requests


def histories(chosen: model.Model, args: argparse.Namespace) -> list[Row]:
    loaded, _ = cases.load(args.cases, args.variations, args.seed)
    given = [case for case in loaded if case.test != cases.QUALITY]
    arms = {"ipse": cases.through_ipse(given, remembers=True)}
    for peer in PEERS if args.peers else ():
        arms[peer] = through_peer(args.peers, peer, given, Records(args.work, "rivals"))
    arms[NO_MEMORY] = cases.through_ipse(given, remembers=False)
    rows: list[Row] = []
    for arm, sent in arms.items():
        answers = cases.answers(chosen, given, sent, args.seed)
        rows += map(partial(marking.marked, arm), given, sent, answers)
    return rows


def retrieved(chat: Row, args: argparse.Namespace) -> list[list[Row]]:
    """For each question, a row for each system with the request that its top turns make."""
    lines = {
        turn.id: f"{turn.speaker} ({turn.at.day} {turn.at:%B %Y}): {turn.text}"
        for turn in recall_quality.read_turns(chat)
    }
    systems = defaultdict(list)
    for row in recall_quality.retrieve(chat, args.peers, Records(args.work, "recall-quality")):
        systems[row["system"]].append(row)
    if _STRONGER in systems:
        del systems[_WEAKER]
    systems[NO_MEMORY] = [row | {"system": NO_MEMORY, "found": []} for row in systems["ipse"]]

    def with_request(row: Row) -> Row:
        found = [lines[each] for each in row["found"][:K] if each]
        text = "\n".join([*found, "", f"Question: {row['question']}"]).strip()
        sent = [{"role": "system", "content": TASK}, {"role": "user", "content": text}]
        return row | {"sent": sent, "recall": recall_quality.recall(row, K)}

    return [list(map(with_request, rows)) for rows in zip(*systems.values(), strict=True)]


def locomo(chosen: model.Model, args: argparse.Namespace) -> list[Row]:
    # The ranking's signals were chosen on the first chats, so the last ones come first.
    chats = data.rows("locomo", args)[-args.chats :]
    questions = [question for chat in chats for question in retrieved(chat, args)]
    random.Random(args.seed).shuffle(questions)

    def answered(row: Row) -> Row:
        reply = chosen.ask(row["sent"], seed=args.seed, max_tokens=ANSWER_TOKENS).reply
        answer = str(row["answer"])
        return row | {"reply": reply, "f1": f1(answer, reply), "contains": contains(answer, reply)}

    return chosen.each(answered, [row for rows in questions[: args.questions] for row in rows])


def f1(answer: str, reply: str) -> float:
    wanted, given = Counter(_tokens(answer)), Counter(_tokens(reply))
    return 2 * (wanted & given).total() / ((wanted + given).total() or 1)


def contains(answer: str, reply: str) -> bool:
    """Every word of the answer, in any order, since dates and lists are written many ways."""
    return set() < set(_tokens(answer)) <= set(_tokens(reply))


def _tokens(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in _UNCOUNTED]


def locomo_table(rows: Sequence[Row]) -> str:
    systems = defaultdict(list)
    for row in rows:
        systems[row["system"]].append(row)
    ours = systems["ipse"]
    fields = {"recall": f"Evidence in top {K}", "f1": "Token F1", "contains": "Answer contained"}
    lines = [
        [name, *(f"{marking.average(theirs, field):.2f}" for field in fields)]
        + [marking.lead(ours, theirs, field) for field in ("f1", "contains")]
        for name, theirs in systems.items()
    ]
    leads = ["ipse's lead in F1", "ipse's lead in containing"]
    return figures.table([f"LoCoMo, {len(ours)} questions", *fields.values(), *leads], lines)


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True, data=True, peers=True)
    options.add_sizes(parser, variations=(20, 20), chats=(1, 10), questions=(30, 2000))
    cases.add_option(parser)
    parser.add_argument("--only", choices=("histories", "locomo"), help="run one part")
    args = options.parse(parser, argv)
    with model.chosen(args) as chosen:
        told = histories(chosen, args) if args.only != "locomo" else []
        asked = locomo(chosen, args) if args.only != "histories" else []
    keep_evidence(args.work, f"rivals-{args.only or 'all'}-{chosen.name}", [*told, *asked])
    tables = marking.tables(told) + ([locomo_table(asked)] if asked else [])
    figures.report(f"Answered by {chosen.name}", *tables)
