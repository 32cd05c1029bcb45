"""Whether appraisal agrees with the people who labelled EmoBank and GoEmotions.

The rows are from the development sets, which play no part in fitting the weights.
"""

import numpy as np

from benchmarks.harness import data, figures, options
from ipse.affect import appraise, appraise_words


def correlation(truth: np.ndarray, found: np.ndarray) -> float:
    return float(np.corrcoef(truth, found)[0, 1])


def macro_f1(truth: np.ndarray, found: np.ndarray) -> float:
    labelled, named = (np.unique(truth)[:, None] == each for each in (truth, found))
    return float(np.mean(2 * (labelled & named).sum(1) / (labelled.sum(1) + named.sum(1))))


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, data=True)
    options.add_sizes(parser, rows=(2500, 5426))
    args = options.parse(parser, argv)
    rated = data.rows("valence", args)[: args.rows]
    labelled = [row for row in data.rows("emotions", args)[: args.rows] if len(row["ekman"]) == 1]
    rows = []
    for read in (appraise, appraise_words):
        valences = np.array([(row["valence"], read(row["text"]).valence) for row in rated])
        emotions = np.array([(row["ekman"][0], read(row["text"]).emotion) for row in labelled])
        numbered = np.unique(emotions, return_inverse=True)[1].reshape(emotions.shape)
        valence = figures.resampled(correlation, *valences.T)
        rows.append([read.__name__, f"{valence}", f"{figures.resampled(macro_f1, *numbered.T)}"])
    figures.report(
        f"{len(rated):,} rated sentences, and {len(labelled):,} comments with one emotion",
        figures.table(["", "Valence, Pearson r", "Emotion, macro-F1"], rows),
    )
