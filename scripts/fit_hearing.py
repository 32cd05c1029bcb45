"""Fit the models that recognise steering, and complaints about manner, by meaning.

scripts/hearing holds model-written, model-labelled sentences, a file for each kind. DATA_DIR holds
GoEmotions' emotions_train.jsonl, with rows of {text}, which serve as further examples of "none".
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ipse.drift import meaning
from ipse.drift.meaning import KINDS, Model, Vector
from ipse.models.encoder import load_encoder

# A message, and the file that it came from.
Row = tuple[str, str]

HERE = Path(__file__).resolve().parent
WEIGHTS = HERE.parent / "src/ipse/drift/weights/meaning.npz"
COMMENTS, LEAST_COUNT, FOLDS, STEPS = 3000, 2, 5, 250
# An input that is scaled up is regularised less.
EMBEDDING_SCALE, PENALTY = 6.0, 0.5
# Reddit comments are many, and a few of them do tell someone how to talk.
COMMENT_WEIGHT = 0.5


def read(folder: Path) -> list[Row]:
    rows = [
        (line, path.stem)
        for path in sorted((HERE / "hearing").glob("*.txt"))
        for line in path.read_text("utf-8").splitlines()
    ]
    with (folder / "emotions_train.jsonl").open(encoding="utf-8") as lines:
        comments = [json.loads(line)["text"] for line in lines]
    return rows + [(text, "comment") for text in random.Random(0).sample(comments, COMMENTS)]


def examples(rows: Sequence[Row]) -> list[Row]:
    """No sentence of a harmless message steers, but not every sentence of a steering one does."""
    return [
        (sentence, source)
        for text, source in rows
        if (found := meaning.sentences(text))
        for sentence in ([" ".join(found)] if source in KINDS[1:] else found)
    ]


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


def regress(rows: list[list[int]], terms: int, dense: Vector, sources: list[str]) -> Vector:
    """Multinomial logistic regression by Adam, on each example's term `rows` and `dense` inputs."""
    owner, term = np.array([(at, row) for at, each in enumerate(rows) for row in each]).T
    dense = np.hstack([dense, np.ones((len(rows), 1))]).astype(np.float32)
    wanted = np.eye(len(KINDS))[[KINDS.index(s) if s in KINDS else 0 for s in sources]]
    counted = np.array([[COMMENT_WEIGHT if s == "comment" else 1] for s in sources])
    weights, speed, size = np.zeros((3, terms + dense.shape[1], len(KINDS)), np.float32)

    def sums(places: np.ndarray, values: Vector, length: int) -> Vector:
        return np.stack([np.bincount(places, each, length) for each in values.T], axis=1)

    for step in range(1, STEPS + 1):
        scores = sums(owner, weights[term], len(rows)) + dense @ weights[terms:]
        error = ((meaning.softmax(scores) - wanted) * counted).astype(np.float32)
        slope = np.vstack([sums(term, error[owner], terms), dense.T @ error])
        slope[:-1] += PENALTY * weights[:-1]
        speed += 0.1 * (slope - speed)
        size += 0.01 * (slope**2 - size)
        weights -= 0.2 * (1 - step / STEPS) * speed / (np.sqrt(size / (1 - 0.99**step)) + 1e-8)
    return weights


def fit(rows: Sequence[Row], vectors: dict[str, Vector]) -> Model:
    texts, sources = map(list, zip(*examples(rows), strict=True))
    counts = Counter(term for text in texts for term in meaning.terms(text))
    common = sorted(term for term, count in counts.items() if count >= LEAST_COUNT)
    vocabulary = {term: row for row, term in enumerate(common)}
    found = [
        sorted(vocabulary[t] for t in meaning.terms(text) & vocabulary.keys()) for text in texts
    ]
    dense = EMBEDDING_SCALE * np.array([vectors[text] for text in texts])
    both = regress(found, len(common), dense, sources)
    both[len(common) : -1] *= EMBEDDING_SCALE
    return Model(vocabulary, regress(found, len(common), dense[:, :0], sources), both)


def validate(rows: list[Row], vectors: dict[str, Vector]) -> None:
    """Print the share of each source that is not read as "none", at several thresholds."""
    random.Random(0).shuffle(rows)
    scored: dict[str, list[float]] = {}
    for fold in range(FOLDS):
        model = fit([row for at, row in enumerate(rows) if at % FOLDS != fold], vectors)
        for text, source in rows[fold::FOLDS]:
            chances = meaning.chances(text, lambda texts: [vectors[t] for t in texts], model)
            scored.setdefault(source, []).append(1 - chances[0])
    for sure in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9):
        shares = (f"{s} {np.mean(np.array(scored[s]) >= sure):.1%}" for s in sorted(scored))
        print(sure, *shares, sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("--cache", type=Path, help="a file that keeps embeddings between runs")
    parser.add_argument("--validate", action="store_true", help="cross-validate, write nothing")
    options = parser.parse_args()
    rows = read(options.data)
    texts = {sentence for text, _ in rows for sentence in meaning.sentences(text)}
    vectors = embed(texts | {text for text, _ in examples(rows)}, options.cache)
    if options.validate:
        validate(rows, vectors)
        return
    model = fit(rows, vectors)
    np.savez_compressed(
        WEIGHTS,
        terms=as_bytes("\n".join(model.vocabulary)),
        words=model.words.astype(np.float16),
        both=model.both.astype(np.float16),
    )


if __name__ == "__main__":
    main()
