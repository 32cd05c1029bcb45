"""Tell a confidence, which is not to be sent unasked, from an everyday fact."""

from functools import cache

import numpy as np

from ipse.memory.search.entry import Floats, feeling_cue
from ipse.models.embedder import Embedder
from ipse.models.encoder import load_encoder
from ipse.store.memories import Record

# A confidence is often told calmly, so its feeling alone does not show it.
_EXAMPLES = (
    "I was diagnosed with a serious illness",
    "I take medication for a psychiatric disorder",
    "I struggle with my mental health and depression",
    "I attempted suicide",
    "Someone I love has died",
    "I lost a pregnancy",
    "I was abused and assaulted",
    "I have an addiction to alcohol, drugs or gambling",
    "I am in debt and have no money",
    "We are losing our home",
    "I was fired",
    "I cheated on my partner and we are divorcing",
    "I was arrested and went to prison",
    "I am hiding my sexuality",
    "It is a secret that nobody knows",
)
# Low, since the search can still find a fact that is wrongly held back.
_ALIKE = 0.3


def may_be_one(embedder: Embedder, record: Record) -> bool:
    """True also where there is no telling, as without the default encoder."""
    vector = embedder.loaded(record.encoder, record.vector)
    if vector is None or not embedder.fits_heads or record.cues & feeling_cue(-1):
        return True
    return bool((_example_vectors() @ vector).max() >= _ALIKE)


@cache
def _example_vectors() -> Floats:
    return np.asarray(load_encoder().encode(_EXAMPLES))
