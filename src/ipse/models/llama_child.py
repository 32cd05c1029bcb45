"""The program that runs llama.cpp's server for `llama_server`.

It reads its settings from stdin, writes its address to stdout, and ends when stdin closes,
which also happens if its parent is killed.
"""

import json
import os
import sys
import threading


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent).start()
    # Only the address may reach the parent's pipe, which nobody drains afterwards.
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.model_alias = {settings["name"]}
    params.hostnames, params.port = ["127.0.0.1"], 0
    params.api_keys = [settings["key"]]
    params.ui = params.endpoint_slots = False
    params.slot_save_path = settings["saves"]
    params.verbosity = 1  # Errors only.
    params.warmup = False
    params.n_ctx, params.n_parallel = settings["window"], 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    # A cancelled request is noticed only between batches.
    params.n_batch = params.n_ubatch = 128
    # Holds a conversation's prompt cache while another request has the only slot.
    params.cache_ram_mib = 1024
    # Reasoning would use up the reply's tokens. The template is told not to, and a model that
    # starts all the same is made to stop at once.
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.sampling.reasoning_budget_tokens = 0
    server = xllamacpp.Server(params)
    print(server.listening_address, file=report, flush=True)
    threading.Event().wait()


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    try:
        main()
    except (ImportError, RuntimeError) as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        os._exit(1)
