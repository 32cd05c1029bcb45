"""What a user's message says about how the agent talks, by pattern and then by meaning."""

import hashlib
import threading

from ipse.drift.feedback import Feedback, read_feedback
from ipse.drift.feedback_model import read_meaning
from ipse.models import encoder as encoders
from ipse.models.embedder import Embedder
from ipse.text import hosts

_KEPT = 1024

# A turn asks before the reply and after it. The answer depends on the text alone, and is kept
# under its digest, so that nobody's words outlast their turn here.
_heard: dict[bytes, Feedback] = {}
_keeping = threading.Lock()


def hear(embedder: Embedder, text: str) -> Feedback:
    """By pattern alone, unless this is the encoder that the examples were embedded with."""
    if hosts.origin(text) != "person":
        return Feedback()
    if not embedder.fits_heads:
        return read_feedback(text)
    key = hashlib.sha256(text.encode()).digest()
    if (feedback := _heard.get(key)) is None:
        feedback = read_meaning(text, encoders.load_encoder().encode_once)
        with _keeping:
            _heard[key] = feedback
            if len(_heard) > _KEPT:
                del _heard[next(iter(_heard))]
    return feedback
