"""Whether sentences are cut where they end, and whether English is taken for another language.

The texts are EmoBank's sentences and GoEmotions' comments. Four sentences at a time are joined
with spaces, and one counts if it comes back whole. Comments with a stop inside them are left out,
so only the prose has abbreviations.
"""

import re
from collections.abc import Callable

import sentencex

from benchmarks.harness import data, figures, options
from benchmarks.instruments.rules import share
from ipse.text.language import is_foreign, language_of
from ipse.text.sentences import sentences


def whole(split: Callable[[str], list[str]], texts: list[str]) -> str:
    count = 0
    for start in range(0, len(texts), 4):
        found = {part.strip() for part in split(" ".join(texts[start : start + 4]))}
        count += sum(text in found for text in texts[start : start + 4])
    return share(count, len(texts))


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, data=True)
    options.add_sizes(parser, rows=(1000, 5426))
    args = options.parse(parser, argv)
    rated, comments = (
        [row["text"].strip() for row in data.rows(name, args)[: args.rows]]
        for name in ("valence", "emotions")
    )
    chat = [text for text in comments if re.fullmatch(r"[^.!?…]+(?:\.|[!?]+)", text)]
    kinds = {
        "Edited prose": [text for text in rated if re.fullmatch(r'[A-Z].*[.!?]["”]?', text)],
        "Chat": chat,
        "Chat in lower case": [text.lower() for text in chat],
    }
    splitters = (sentences, lambda text: sentencex.segment("en", text))
    english = {
        "Comments": comments,
        "Their last three words": [" ".join(text.split()[-3:]) for text in comments],
    }
    figures.report(
        f"{len(rated):,} sentences and {len(comments):,} comments",
        figures.table(
            ["Sentences found whole", "ipse", "sentencex alone"],
            [[name, *(whole(each, texts) for each in splitters)] for name, texts in kinds.items()],
        ),
        figures.table(
            ["English", "Given another language", "Seems foreign"],
            [
                [
                    name,
                    share(sum(language_of(t) not in ("English", None) for t in texts), len(texts)),
                    share(sum(map(is_foreign, texts)), len(texts)),
                ]
                for name, texts in english.items()
            ],
        ),
    )
