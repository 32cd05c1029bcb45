"""Store and search with one peer. Runs in the peers' environment: a job in, results out, as JSON.

python run.py JOB_FILE RESULT_FILE
"""

import asyncio
import json
import logging
import os
import sys
import time
from pathlib import Path

USER = "reader"
TIMING_SECONDS = 20
FEWEST_TIMINGS = 10


def run_soul_protocol(job):
    from soul_protocol import MemoryType, Soul

    with asyncio.Runner() as runner:
        soul = runner.run(Soul.birth("Reader"))
        # Its default, semantic memory, evicts beyond 1,000 facts; episodic memory holds 10,000.
        kind = MemoryType.SEMANTIC if len(job["texts"]) <= 1000 else MemoryType.EPISODIC
        place = {
            runner.run(soul.remember(text, type=kind)): i for i, text in enumerate(job["texts"])
        }

        def search(query):
            found = runner.run(soul.recall(query, limit=job["limit"]))
            return [place.get(memory.id) for memory in found]

        return {"soul-protocol": ask(search, job)}


def run_mem0(job):
    memory = open_mem0(job)
    store = memory.vector_store
    keywords = keyword_encoder(job)
    use_keywords(store, keywords)
    done = store.client.count(store.collection_name).count
    for place, text in list(enumerate(job["texts"]))[done:]:
        if job["deadline"] and time.time() > job["deadline"]:
            return {}
        memory.add(text, user_id=USER, infer=False, metadata={"place": place})

    def search(query):
        found = memory.search(query, top_k=job["limit"], filters={"user_id": USER})
        return [result["metadata"]["place"] for result in found["results"]]

    results = {}
    if keywords and job["queries"]:
        if not store.keyword_search(job["texts"][0], top_k=1, filters={"user_id": USER}):
            sys.exit("mem0's keyword search finds nothing; delete its work folder and run again.")
        results["mem0 with keywords"] = ask(search, job)
    use_keywords(store, None)
    return results | {"mem0": ask(search, job)}


def use_keywords(store, encoder):
    """mem0 has no setting for this. None leaves it as it is without its extras: at its fastest."""
    from mem0.utils import spacy_models

    store._bm25_encoder = encoder or False
    spacy_models._load_failed_full = spacy_models._load_failed_lemma = encoder is None


def open_mem0(job):
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from mem0 import Memory

    model, dimensions, folder = job["model"], job["dimensions"], job["folder"]
    TextEmbedding.add_custom_model(model, PoolingType.MEAN, True, ModelSource(hf=model), dimensions)
    store = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": dimensions}
    return Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": model}},
            "vector_store": {"provider": "qdrant", "config": store},
            # The client is built but, with infer=False, never called.
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": f"{folder}/history.db",
        }
    )


def keyword_encoder(job):
    """mem0's own BM25 encoder. Its download is only a list of stop words, so spaCy's serve."""
    import spacy
    from fastembed import SparseTextEmbedding
    from spacy.lang.en.stop_words import STOP_WORDS

    if not spacy.util.is_package("en_core_web_sm"):
        print("en_core_web_sm is not installed: mem0 runs without keywords.", file=sys.stderr)
        return None
    return SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=job["folder"], stopwords=STOP_WORDS
    )


def ask(search, job):
    """Every query is answered, unless only the time matters and enough of it has been spent."""
    ranked, seconds = [], []
    for query in job["queries"]:
        start = time.perf_counter()
        ranked.append(search(query))
        seconds.append(time.perf_counter() - start)
        if job["timing"] and len(seconds) >= FEWEST_TIMINGS and sum(seconds) > TIMING_SECONDS:
            break
    return {"ranked": ranked, "seconds": seconds}


def main(peers):
    job_file, result_file = map(Path, sys.argv[1:])
    job = json.loads(job_file.read_text())
    # Read at import. The first also stops mem0 from fetching its remote notices.
    os.environ.update(
        MEM0_TELEMETRY="False",
        MEM0_DIR=job["folder"],
        ORT_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_TELEMETRY="1",
    )
    logging.basicConfig(level=logging.WARNING)
    result_file.write_text(json.dumps(peers[job["peer"]](job)))


if __name__ == "__main__":
    main({"soul-protocol": run_soul_protocol, "mem0": run_mem0})
