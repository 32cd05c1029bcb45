"""Time soul-protocol's encrypted export of an archive. Runs in the peers' environment.

python export.py JOB_FILE RESULT_FILE
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from soul_protocol import Soul


async def timed(source: str, target: str, password: str) -> dict[str, float]:
    soul = await Soul.awaken(source)
    wall, cpu = time.perf_counter(), time.process_time()
    await soul.export(target, password=password)
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


job_file, result_file = map(Path, sys.argv[1:])
result_file.write_text(json.dumps(asyncio.run(timed(**json.loads(job_file.read_text())))))
