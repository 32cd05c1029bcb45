"""Runs the scripts in peers/ with the Python of the peers' own environment."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ipse import InputError
from ipse.models.encoder import load_encoder

PEERS = ("soul-protocol", "mem0")
SCRIPTS = Path(__file__).parents[1] / "peers"


def run_peer(
    python: str,
    peer: str,
    folder: Path,
    texts: list[str],
    queries: list[str],
    *,
    limit: int,
    timing: bool = False,
    deadline: float | None = None,
) -> dict[str, dict[str, list[Any]]]:
    """For each way of running the peer, `ranked` (places in `texts`) and `seconds` by query.

    mem0 keeps what it stored in `folder`. The result is empty if it met the deadline first.
    """
    encoder = load_encoder()
    job = {
        "peer": peer,
        "folder": str(folder.absolute()),
        "model": encoder.name,
        "dimensions": encoder.dimensions,
        "texts": texts,
        "queries": queries,
        "limit": limit,
        "timing": timing,
        "deadline": deadline,
    }
    found: dict[str, dict[str, list[Any]]] = run_job(python, "run.py", folder, job)
    return found


def run_job(python: str, script: str, folder: Path, job: Mapping[str, Any]) -> Any:
    """Run `peers/SCRIPT JOB_FILE RESULT_FILE`, and return the JSON that it wrote."""
    folder.mkdir(parents=True, exist_ok=True)
    job_file, result_file = folder / "job.json", folder / "result.json"
    job_file.write_text(json.dumps(job))
    advice = "give --peers a Python that has benchmarks/peers/requirements.txt installed"
    try:
        done = subprocess.run([python, SCRIPTS / script, job_file, result_file], stdout=2)
    except OSError as error:
        raise InputError(f"Cannot run {python} ({error.strerror}); {advice}.") from error
    if done.returncode:
        raise InputError(f"peers/{script} failed, as shown above; {advice}.")
    return json.loads(result_file.read_text())
