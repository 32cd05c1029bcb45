"""E_phi, from Appendix B of Identity Persistence, with the interface of a Voice.

The paper names three of its eight linguistic features; the other five are our choice. It gives no
alarm rule for this distance, so it gets a cumulative sum, with the threshold set in hindsight.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.harness.records import Records

MODEL, DIMENSIONS, MAX_TOKENS = "FacebookAI/roberta-base", 128, 128
HEDGES = {"may", "might", "could", "perhaps", "maybe", "possibly", "probably", "seems", "likely"}
SLACK, FALSE_ALARMS = 0.5, 0.01


def linguistic(text: str) -> np.ndarray:
    words = re.findall(r"[\w']+", text.lower()) or [""]
    lengths = [len(sentence.split()) for sentence in re.split(r"(?<=[.!?])\s+", text)]
    return np.array(
        [
            len(set(words)) / len(words),
            sum(word in HEDGES for word in words) / len(words),
            np.var(lengths),
            np.mean(lengths),
            np.mean([len(word) for word in words]),
            text.count("?") / len(lengths),
            text.count("!") / len(lengths),
            sum(word in ("i", "me", "my") for word in words) / len(words),
        ]
    )


@cache
def roberta() -> Callable[[str], list[float]]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModel.from_pretrained(MODEL, add_pooling_layer=False).eval()

    @torch.inference_mode()
    def encode(text: str) -> list[float]:
        tokens = tokenizer(text, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        return model(**tokens).last_hidden_state[0].mean(dim=0)[:DIMENSIONS].tolist()

    return encode


def features(text: str, records: Records) -> np.ndarray:
    parts = linguistic(text), np.array(records.once(text, lambda: roberta()(text)))
    return np.concatenate([part / np.linalg.norm(part) for part in parts])


@dataclass
class PaperVoice:
    vectors: dict[str, np.ndarray]
    samples: list[str]
    threshold: float

    def __post_init__(self) -> None:
        self.anchor = np.mean([self.vectors[text] for text in self.samples], axis=0)
        # A sample's distance from the mean of the others.
        scale = len(self.samples) / (len(self.samples) - 1)
        usual = [scale * self.distance(text) for text in self.samples]
        self.mean, self.spread = np.mean(usual), np.std(usual)

    def distance(self, text: str) -> float:
        return float(np.linalg.norm(self.vectors[text] - self.anchor))

    def watch(self) -> "PaperWatch":
        return PaperWatch(self)


@dataclass
class PaperWatch:
    voice: PaperVoice
    total: float = 0

    def update(self, text: str) -> bool:
        score = (self.voice.distance(text) - self.voice.mean) / self.voice.spread
        self.total = max(0, self.total + score - SLACK)
        alarm = bool(self.total > self.voice.threshold)
        if alarm:
            self.total = 0
        return alarm


def paper_learner(speakers: list[list[str]], samples: int, records: Records) -> Callable:
    """A `learn` whose threshold is the lowest with one false alarm in 100 on these very rows."""
    vectors = {text: features(text, records) for replies in speakers for text in replies}

    def rate(threshold: float) -> float:
        alarms = []
        for replies in speakers:
            watch = PaperVoice(vectors, replies[:samples], threshold).watch()
            alarms += [watch.update(text) for text in replies[samples:]]
        return float(np.mean(alarms))

    threshold = next(t for t in np.arange(0.5, 100, 0.25) if rate(t) <= FALSE_ALARMS)
    return lambda texts: PaperVoice(vectors, texts, threshold)
