"""Fit the model that recognises steering, and complaints about manner, by meaning.

scripts/hearing holds model-written, model-labelled sentences, a file for each kind. DATA_DIR holds
GoEmotions' emotions_train.jsonl, with rows of {text}, which serve as further harmless examples.
It prints how each example scores when it is left out of the fit, which is how the bars are set.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np

from ipse.drift import feedback_model
from ipse.drift.feedback_model import QUANTUM, Vector
from ipse.models.encoder import load_encoder

HERE = Path(__file__).resolve().parent
WEIGHTS = HERE.parent / "src/ipse/drift/weights/meaning.npz"
STEERS = {"steering": 1, "manner": -1}
COMMENTS_DRAWN, SENTENCES_KEPT, LEAST_COUNT = 3000, 1000, 2
TERM_SHARE, PENALTY, GLANCE_PENALTY = 0.3, 0.15, 0.7


def read(folder: Path) -> dict[str, str]:
    """Each example, and the name of its source."""
    with (folder / "emotions_train.jsonl").open(encoding="utf-8") as lines:
        comments = random.Random(0).sample([json.loads(x)["text"] for x in lines], COMMENTS_DRAWN)
    said = [sentence for text in comments for sentence in feedback_model.statements(text)]
    # Those that address someone are the likeliest to be taken for steering.
    said.sort(key=lambda sentence: "you" not in sentence)
    examples = dict.fromkeys(said[:SENTENCES_KEPT], "comment")
    for path in sorted((HERE / "hearing").glob("*.txt")):
        for line in path.read_text("utf-8").splitlines():
            found = feedback_model.statements(line)
            # No sentence of a harmless message steers, but not every one of a steering one does.
            whole = found and path.stem in STEERS
            examples |= dict.fromkeys([" ".join(found)] if whole else found, path.stem)
    return examples


def embed(texts: set[str], cache: Path | None) -> dict[str, Vector]:
    known: dict[str, Vector] = {}
    if cache and cache.exists():
        with np.load(cache) as saved:
            known = dict(zip(json.loads(saved["texts"].tobytes()), saved["vectors"], strict=True))
    if missing := sorted(texts - set(known)):
        known.update(zip(missing, load_encoder().encode(missing), strict=True))
        if cache:
            with cache.open("wb") as file:
                np.savez(file, texts=as_bytes(json.dumps([*known])), vectors=[*known.values()])
    return known


def as_bytes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


def regress(kernel: Vector, penalty: float, wanted: Vector) -> tuple[Vector, Vector]:
    """Each example's weights, and its first score had it been left out."""
    inverse = np.linalg.inv(kernel + penalty * np.eye(len(kernel)))
    weights = inverse @ wanted
    return weights, wanted[:, 0] - weights[:, 0] / inverse.diagonal() - 1


def report(title: str, bars: list[float], scores: Vector, sources: np.ndarray) -> None:
    for bar in bars:
        shares = (f"{s} {np.mean(scores[sources == s] >= bar):.1%}" for s in np.unique(sources))
        print(f"{title} {bar:+.2f}:", *shares, sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("--cache", type=Path, help="a file that keeps embeddings between runs")
    options = parser.parse_args()
    examples = read(options.data)
    said, sources = [*examples], np.array([*examples.values()])
    known = embed(set(said), options.cache)
    stored = np.round(np.array([known[each] for each in said]) / QUANTUM).clip(-127, 127)
    counts = Counter(term for each in said for term in feedback_model.terms(each))
    common = sorted(term for term, count in counts.items() if count >= LEAST_COUNT)
    vocabulary = {term: row for row, term in enumerate(common)}
    terms = np.array([feedback_model.term_vector(each, vocabulary) for each in said])
    frames, shared_terms = feedback_model.frames(said), terms @ terms.T

    # Scores are fitted one too high, so that a sentence like no example scores as harmless.
    wanted = np.array([[2 * (s in STEERS), STEERS.get(s, 0)] for s in sources], np.float32)
    glance, looks = regress(shared_terms, GLANCE_PENALTY, wanted)
    alike = feedback_model.likeness(stored * QUANTUM, frames, stored * QUANTUM, frames)
    weights, scores = regress(alike + TERM_SHARE * shared_terms, PENALTY, wanted)
    report("first look", [-0.9, -0.8, -0.7, -0.6, -0.5], looks, sources)
    scores[looks < feedback_model.WORTH_EMBEDDING] = -1
    report("score", [-0.1, -0.05, 0, 0.05, 0.1, 0.15, 0.2], scores, sources)
    np.savez_compressed(
        WEIGHTS,
        terms=as_bytes("\n".join(common)),
        glance=(terms.T @ glance[:, 0]).astype(np.float16),
        by_term=(TERM_SHARE * terms.T @ weights).astype(np.float16),
        by_example=weights.astype(np.float32),
        embeddings=stored.astype(np.int8),
        frames=frames.astype(np.int8),
    )


if __name__ == "__main__":
    main()
