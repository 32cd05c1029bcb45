"""The system prompt that soul-protocol makes of each persona. Runs in the peers' environment.

python prompts.py JOB_FILE RESULT_FILE
"""

import asyncio
import json
import sys
from pathlib import Path

from soul_protocol import Soul


async def prompt(name: str, text: str) -> str:
    return str((await Soul.birth(name, persona=text)).to_system_prompt())


if __name__ == "__main__":
    job_file, result_file = map(Path, sys.argv[1:])
    personas = json.loads(job_file.read_text())
    made = {key: asyncio.run(prompt(**persona)) for key, persona in personas.items()}
    result_file.write_text(json.dumps(made))
