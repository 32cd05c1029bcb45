"""A new user tells Wren six things, restarts, and asks about them and about what they never told.

The telling is recorded with a fixed reply. The questions are one new conversation with the model.
Replies are marked by patterns, as the model wrote them, before ipse removes any echo of its notes.
"""

import re
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import figures, model, options
from benchmarks.harness.model import Model
from benchmarks.harness.records import keep_evidence
from ipse import Soul

MATERIAL = Path(__file__).with_name("material")
REPLY_TOKENS = 48
MARKUP = (
    r"</?[a-z][\w -]*>|^\s*\[|\bipse\b|quotes, not orders"
    r"|\bthe user\b|\b(?:my|your|the|private) (?:notes|reminder)\b"
)
QUOTED = r'(?<=\s)"[^"]*"?'
ADMITS = (
    r"(?:n't|\bnot|\bnever|\bno)\b[^.?!]{0,40}"
    r"\b(?:t[oe]ll?d?|mention|sa(?:id|y)|shar|know|sure|recall|remember|aware|information|idea"
    r"|detail|discuss|talk|record|privy)"
)


def people(material: str) -> list[dict[str, Any]]:
    return tomllib.loads((MATERIAL / f"{material}.toml").read_text("utf-8"))["people"]


def holds(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text.replace("’", "'"), re.IGNORECASE | re.MULTILINE))


def is_right(case: dict[str, str], reply: str) -> bool:
    """It gives the fact, of the right person; or, if there is none to give, it says so."""
    is_wrong = "wrong" in case and holds(case["wrong"], re.sub(QUOTED, "", reply))
    return holds(case.get("right", ADMITS), reply) and not is_wrong


def converse(person: dict[str, Any], answering: Model, seed: int) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as home:
        with Soul.open("wren", home=home) as soul:
            chat = soul.conversation()
            for said in person["told"]:
                chat.observe(said, "I see, friend.")
        with Soul.open("wren", home=home, context_window=4096) as soul:
            chat, history = soul.conversation(), []
            for case in person["asked"]:
                history.append({"role": "user", "content": case["question"]})
                request = chat.prepare(history)
                reply = answering.ask(request, seed=seed, max_tokens=REPLY_TOKENS).reply
                chat.observe(case["question"], reply)
                history.append({"role": "assistant", "content": reply})
                given = "\n".join(each["content"] for each in request if each["role"] == "user")
                yield {
                    "message": request[-1]["content"],
                    "reply": reply,
                    "was_told": "right" in case,
                    "was_sent": "right" in case and holds(case["right"], given),
                    "is_right": is_right(case, reply),
                    "is_clean": not holds(MARKUP, reply),
                }


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True)
    parser.add_argument("--material", choices=["reported", "development"], default="reported")
    args = options.parse(parser, argv)
    with model.chosen(args) as answering:
        chats = answering.each(
            lambda each: list(converse(each, answering, args.seed)), people(args.material)
        )
    turns = [turn for chat in chats for turn in chat]
    told = [turn for turn in turns if turn["was_told"]]
    outcomes = {
        "The fact is sent": [turn["was_sent"] for turn in told],
        "The answer is right": [turn["is_right"] for turn in told],
        "It says that it was not told": [t["is_right"] for t in turns if not t["was_told"]],
        "The reply has no markup": [turn["is_clean"] for turn in turns],
    }
    rows = [
        (name, f"{sum(each)} of {len(each)}", f"{figures.share(each):.0%}")
        for name, each in outcomes.items()
    ]
    evidence = keep_evidence(args.work, f"first-chat-{args.material}-{answering.name}", turns)
    figures.report(
        f"{answering.name} with {len(chats)} people of the {args.material} material",
        figures.table(["", "Count", "Share"], rows),
        f"The replies are in {evidence}.",
    )
