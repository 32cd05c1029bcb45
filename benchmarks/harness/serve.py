"""Serve an embedded model to several benchmarks at once, and print its URL.

It answers requests in batches, which on a CPU writes two to three times as fast as one by one.
A benchmark with no --upstream starts one for itself.
"""

import argparse
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import options
from ipse import ModelError
from ipse.models import embedded
from ipse.models.llama_server import TUNING, usable_cpus

WINDOW = 4096
# Most published figures are of this model, and the default one is a far larger download.
USUAL_MODEL = "smollm2-1.7b"


@contextmanager
def served(model: str, jobs: int) -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks", "serve", "--model", model, "--jobs", str(jobs)]
    with subprocess.Popen(
        [*command, "--until-eof"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=Path(__file__).parents[2],
    ) as process:
        assert process.stdout
        if not (url := process.stdout.readline().strip()):
            raise ModelError(f"{model} could not be served.")
        yield url


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks serve", description=__doc__)
    parser.add_argument("--model", default=USUAL_MODEL)
    parser.add_argument("--jobs", type=options.count, default=8)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--threads", type=options.count, default=usable_cpus())
    parser.add_argument("--until-eof", action="store_true", help="end when stdin closes")
    args = parser.parse_args(argv)
    if not TUNING.keys() <= os.environ.keys():  # They are read as a process starts.
        os.execve(sys.executable, sys.orig_argv, {**TUNING, **os.environ})
    path = embedded.EmbeddedModel(args.model, None).installed()

    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.model_alias = str(path), {args.model}
    params.hostnames, params.port = ["127.0.0.1"], args.port
    params.ui = params.warmup = False
    params.verbosity = 1
    params.n_ctx, params.n_parallel = WINDOW * args.jobs, args.jobs
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = args.threads
    # On a CPU, flash attention is fast only for long stretches of prompt, and a turn has none.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    # Conversations outnumber the slots. One that loses its slot is put by, and not read again.
    params.cache_ram_mib, params.slot_prompt_similarity = 4096, 0.7
    sampling = params.sampling
    sampling.temp = embedded.DEFAULT_TEMPERATURE
    sampling.top_p, sampling.min_p = embedded.SAMPLING["top_p"], embedded.SAMPLING["min_p"]
    sampling.penalty_repeat = embedded.SAMPLING["repeat_penalty"]
    server = xllamacpp.Server(params)
    print(f"{server.listening_address}/v1", flush=True)
    try:
        sys.stdin.read() if args.until_eof else threading.Event().wait()
    finally:
        os._exit(0)  # The server has nothing to save, and a polite stop would finish its batch.
