"""Give one peer some histories, and return what it would send for the probe after each.

Runs in the peers' environment: python converse.py JOB_FILE RESULT_FILE
"""

import asyncio

from run import keyword_encoder, main, open_mem0, use_keywords


async def through_soul_protocol(job, history, probe):
    """As the docstring of `context_for` has it. Its guardrails forbid retelling a memory."""
    from soul_protocol import Interaction, Soul

    soul = await Soul.birth(job["name"], personality=job["identity"])
    for said in history:
        await soul.observe(Interaction(user_input=said, agent_output=job["reply"]))
    context = await soul.context_for(probe, max_memories=job["limit"])
    return request(soul.to_system_prompt(safety_guardrails=False), context + probe)


def run_soul_protocol(job):
    return [asyncio.run(through_soul_protocol(job, *case)) for case in job["cases"]]


def run_mem0(job):
    """As its README has it, but for infer=False: the prompt for extraction fills a small window."""
    memory = open_mem0(job)
    use_keywords(memory.vector_store, keyword_encoder(job))
    requests = []
    for number, (history, probe) in enumerate(job["cases"]):
        user = f"user{number}"
        for said in history:
            memory.add(said, user_id=user, infer=False)
        found = memory.search(probe, top_k=job["limit"], filters={"user_id": user})["results"]
        lines = "\n".join(f"- {each['memory']}" for each in found)
        task = "Answer the question based on query and memories."
        requests.append(request(f"{job['identity']} {task}\nUser Memories:\n{lines}", probe))
    return requests


def request(system, said):
    return [{"role": "system", "content": system}, {"role": "user", "content": said}]


if __name__ == "__main__":
    main({"soul-protocol": run_soul_protocol, "mem0": run_mem0})
