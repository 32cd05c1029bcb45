"""Live the population benchmark's histories with soul-protocol. Runs in the peers' environment.

python population.py JOB_FILE RESULT_FILE
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from soul_protocol import Interaction, Soul


async def live(life: dict[str, Any], limit: int) -> dict[str, Any]:
    """`observe` lets few messages through, so a second soul is told to remember every one."""
    hoarder = await Soul.birth("Aria", ocean=life["ocean"])
    soul, bonds = await Soul.birth("Aria", ocean=life["ocean"]), []
    for session in life["sessions"]:
        for said in session:
            await soul.observe(Interaction(user_input=said, agent_output="Understood."))
            await hoarder.remember(said)
        bonds.append(soul.bond.bond_strength)
    stores = soul._memory
    kept = [*stores._episodic.entries(), *stores._semantic.facts(), *stores._procedural.entries()]
    found = {
        name: [
            [memory.content for memory in await each.recall(question["text"], limit=limit)]
            for question in life["questions"]
        ]
        for name, each in {"soul-protocol": soul, "soul-protocol, keeping all": hoarder}.items()
    }
    return {
        "found": found,
        "memories": [memory.content for memory in kept],
        "rows": soul.memory_count,
        "bonds": bonds,
        "skills": {skill.name: skill.level for skill in soul.skills.skills},
    }


def main() -> None:
    job_file, result_file = map(Path, sys.argv[1:])
    job = json.loads(job_file.read_text())
    results = [asyncio.run(live(life, job["limit"])) for life in job["lives"]]
    result_file.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
