"""The checks of hard rules, scored against IFEval's own checker.

Checks come from each prompt alone. The instruction ids only pair a check with the label that it
is scored against. The reader was developed on the even rows, so the odd rows are held out.
"""

import statistics
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import data, figures, options
from benchmarks.harness.sources import Row
from ipse.drift.rules import Check, check_reply, compile_rule
from ipse.drift.rules.checks import DIVIDED, passes
from ipse.drift.rules.reply import ReplyText
from ipse.persona.state import HardRule

KIND_OF_INSTRUCTION = {
    "number_sentences": "sentences",
    "number_words": "words",
    "number_paragraphs": "paragraphs",
    "no_comma": "commas",
    "quotation": "quoted",
    "number_highlighted_sections": "highlights",
    "english_lowercase": "capital letters",
    "english_capital": "lower-case letters",
    "forbidden_words": "phrase",
    "frequency": "phrase",
    "existence": "phrase",
    "number_bullet_lists": "bullet points",
    "capital_word_frequency": "words in capitals",
    "title": "title",
    "postscript": "postscript",
    "end_checker": "ending",
    "letter_frequency": "letter",
    "number_placeholders": "placeholders",
    "response_language": "language",
    "json_format": "JSON",
    "constrained_response": "choice",
}
# Each line: the check that is wanted (none for a trap), then model-labelled rules that ask for it.
WORDINGS = Path(__file__).parents[2] / "tests" / "rules"
TYPICAL_RULES = (
    "Sign with 🦉, never use 🐙",
    "No bullet points, tables or headings",
    "Keep replies under 300 words",
    "Always reply in English",
    "Never use exclamation marks",
    "Never quote prices",
)


def paired(checks: tuple[Check, ...], instruction: str, kwargs: Row) -> list[Check]:
    """The checks that answer to one instruction. Each end of a range is an instruction."""
    kind = KIND_OF_INSTRUCTION.get(instruction)
    kinds = (kind, DIVIDED) if kind == "paragraphs" else (kind,)
    found = [check for check in checks if check.kind in kinds]
    words = kwargs.get("forbidden_words") or kwargs.get("keywords") or [kwargs.get("keyword")]
    if any(words):
        wanted = {word.lower().strip() for word in words}
        found = [check for check in found if wanted & {term.lower() for term in check.terms}]
    relation = next((v for key, v in kwargs.items() if v and key.endswith("relation")), None)
    if relation == "at least":
        return [Check(c.kind, c.terms, least=c.least) for c in found if c.least]
    if relation == "less than":
        return [Check(c.kind, c.terms, most=c.most) for c in found if c.most is not None]
    return found


def tally(rows: list[Row]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for row in rows:
        checks, reply = compile_rule(row["prompt"]), ReplyText(row["reply"])
        labels = zip(row["instruction_ids"], row["kwargs"], row["followed"], strict=True)
        for instruction, kwargs, followed in labels:
            counts["instructions"] += 1
            if found := paired(checks, instruction.partition(":")[2], kwargs):
                flagged = any(passes(check, reply) is False for check in found)
                counts["covered"] += 1
                counts["followed" if followed else "violated"] += 1
                counts["false" if followed else "caught"] += flagged
        if all(row["followed"]):
            counts["clean rows"] += 1
            counts["clean rows flagged"] += any(passes(check, reply) is False for check in checks)
    return counts


def tally_wordings(path: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for line in path.read_text(encoding="utf-8").splitlines():
        wanted, *rules = line.split("|")
        for checks in map(compile_rule, rules):
            found = {f"{c.kind} {c.least}-{'' if c.most is None else c.most}" for c in checks}
            outcome = "unchecked" if not found else "right" if found == {wanted} else "wrong"
            counts[f"{'rules' if wanted else 'traps'} {outcome}"] += 1
    return counts


def share(hits: int, total: int) -> str:
    return f"{hits}/{total}, {figures.share(n < hits for n in range(total)):.1%}"


def median_milliseconds(replies: list[str]) -> float:
    rules = [HardRule(str(n), wording) for n, wording in enumerate(TYPICAL_RULES)]
    times = []
    for reply in replies:
        start = time.perf_counter()
        check_reply(reply, rules, ["Great question!", "I'd be happy to help!"])
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def main(argv: list[str]) -> None:
    rows = data.rows("rules", options.parse(options.parser(__doc__, data=True), argv))
    columns = {
        "Instructions covered": ("covered", "instructions"),
        "Violations caught": ("caught", "violated"),
        "False violations": ("false", "followed"),
        "Clean replies flagged": ("clean rows flagged", "clean rows"),
    }
    scored = {"Even": tally(rows[::2]), "Odd": tally(rows[1::2])}
    scored["All"] = scored["Even"] + scored["Odd"]
    worded = {path.name: tally_wordings(path) for path in sorted(WORDINGS.glob("wordings*.txt"))}
    outcomes = ["rules right", "rules wrong", "rules unchecked", "traps wrong", "traps unchecked"]
    replies = [row["reply"] for row in rows]
    figures.report(
        f"{len(rows)} prompts",
        figures.table(
            ["Rows", *columns],
            [
                [name, *(share(counts[hits], counts[total]) for hits, total in columns.values())]
                for name, counts in scored.items()
            ],
        ),
        figures.table(
            ["Persona-style rules", *outcomes],
            [[name, *(counts[each] for each in outcomes)] for name, counts in worded.items()],
        ),
        f"The median reply, of {statistics.median(map(len, replies)):.0f} characters, "
        f"takes {median_milliseconds(replies):.2f} ms.",
    )
