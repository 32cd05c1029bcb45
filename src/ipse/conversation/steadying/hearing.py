"""What a user's message says about how the agent talks, by pattern and then by meaning."""

from functools import lru_cache

from ipse.conversation.agent import Agent
from ipse.drift.feedback import Feedback, read_feedback
from ipse.drift.meaning import Vector, kind_by_meaning
from ipse.models import encoder as encoders


def hear(agent: Agent, text: str) -> Feedback:
    feedback = read_feedback(text)
    embedder = agent.embedder
    if feedback.kind != "none" or not (embedder.is_default and embedder.is_available):
        return feedback
    return Feedback(kind_by_meaning(text, lambda sentences: [*map(_embedding, sentences)]))


@lru_cache(maxsize=256)
def _embedding(sentence: str) -> Vector:
    vector: Vector = encoders.load_encoder().encode([sentence])[0]
    return vector
