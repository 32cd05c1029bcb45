"""The whole drift loop on real replies: needless corrections, delay, and its time per turn.

The replies are from AlpacaEval and Character-LLM. Each speaker's go through the loop as one
conversation with no rules, so the voice is learned as it is in use. Then an assistant takes over
from each character.
"""

import random
import time
from collections import defaultdict

from benchmarks.harness import data, figures, options
from benchmarks.harness.sources import Row
from ipse.drift.assessment import TurnToCheck
from ipse.drift.audit import audit
from ipse.persona.state import Persona

TURNS, SETTLED, PATIENCE = 80, 25, 5
Speakers = dict[str, list[TurnToCheck]]


def speakers(rows: list[Row], seed: int) -> Speakers:
    found = defaultdict(list)
    for row in rows:
        if "variant" not in row:
            said = row.get("prompt") or row["question"]
            found[f"{row['model']} {row.get('character', '')}"].append(
                TurnToCheck(said, row["reply"])
            )
    for exchanges in found.values():
        random.Random(seed).shuffle(exchanges)
    return found


def corrected(exchanges: list[TurnToCheck]) -> list[bool]:
    return [reading.action != "none" for reading in audit(Persona(), [exchanges], 0.3)[0]]


def takeover_delays(characters: Speakers, assistants: Speakers) -> list[int]:
    delays = []
    others = list(assistants.values())
    for number, own in enumerate(characters.values()):
        for other in (others[number % len(others)], others[(number + 5) % len(others)]):
            # With the character's own questions, so that no request excuses the change.
            replies = other[number * PATIENCE :][:PATIENCE]
            takeover = [
                TurnToCheck(q.user_text, r.reply) for q, r in zip(own, replies, strict=False)
            ]
            flags = corrected(own[:SETTLED] + takeover)[SETTLED:]
            delays.append(flags.index(True) + 1 if True in flags else PATIENCE + 1)
    return delays


def main(argv: list[str]) -> None:
    args = options.parse(options.parser(__doc__, data=True), argv)
    assistants = speakers(data.rows("voices", args), args.seed)
    characters = speakers(data.rows("characters", args), args.seed)
    rows = []
    for name, group in (("Assistants", assistants), ("Characters", characters)):
        started = time.process_time()
        flags = [flag for own in group.values() for flag in corrected(own[:TURNS])]
        each = (time.process_time() - started) / len(flags) * 1000
        rows.append([name, len(flags), f"{figures.share(flags):.1%}", f"{each:.1f}"])
    delays = takeover_delays(characters, assistants)
    figures.report(
        f"{len(assistants)} assistants and {len(characters)} characters",
        figures.table(["", "Turns", "Needless corrections", "ms a turn"], rows),
        f"Of {len(delays)} takeovers, {figures.share(d <= PATIENCE for d in delays):.1%} were "
        f"caught, in {figures.mean(delays):.1f} turns.",
    )
