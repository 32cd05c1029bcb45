"""Which language a text is in, by py3langid.

A wrong answer can tell a model to change language, so a short or mixed text gets none.
"""

import re
from collections import Counter
from collections.abc import Container
from functools import cache
from typing import Any

from ipse.text.terms import STOP_WORDS

# The languages that a rule can name, with py3langid's labels for them and their near dialects.
_LABELS = {
    "English": "en pcm",
    "German": "de",
    "French": "fr",
    "Spanish": "es an ext",
    "Portuguese": "pt",
    "Italian": "it",
    "Dutch": "nl",
    "Swedish": "sv",
    "Polish": "pl",
    "Turkish": "tr",
    "Indonesian": "id ms",
    "Vietnamese": "vi",
    "Finnish": "fi",
    "Swahili": "sw",
    "Russian": "ru",
    "Ukrainian": "uk",
    "Bulgarian": "bg",
    "Arabic": "ar ary arz",
    "Persian": "fa",
    "Urdu": "ur",
    "Hindi": "hi",
    "Marathi": "mr",
    "Nepali": "ne",
    "Chinese": "zh wuu yue",
    "Korean": "ko",
    "Greek": "el grc",
    "Hebrew": "he hbo",
    "Thai": "th",
    "Bengali": "bn",
    "Punjabi": "pa",
    "Gujarati": "gu",
    "Tamil": "ta",
    "Telugu": "te",
    "Kannada": "kn",
    "Malayalam": "ml",
    "Japanese": "ja",
}
LANGUAGES = tuple(_LABELS)
_NAMES = {label: name for name, labels in _LABELS.items() for label in labels.split()}

_SAMPLE = 1_500  # characters
_FEWEST_WORDS = 5
_AFTER_LATIN = "\u0370"
_SURE, _RULED_OUT = 0.8, 0.02
# A short text is foreign if another language has this chance, and is so much likelier than English.
# Rare languages score high on stray English words, so they need more.
_LIKELY, _LIKELY_IF_RARE, _LIKELIER = 0.1, 0.4, 3

# Two Chinese or Japanese characters make about a word, as do four of Thai.
_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,4}"
    r"|(?:[^\W\d_\u3040-\u30ff\u3400-\u9fff]|[\u0900-\u0dff])+"
)
_NAME = re.compile(r"(?<=[^.!?] )[A-ZÀ-Þ][^\W\d_]+")
_ALSO_FOREIGN = """
    a ah all also am an as at bye do for had haha has he hello her hey hi hmm i in is lol me no of
    oh ok okay on or over so to was we will wow
"""
_ONLY_ENGLISH = STOP_WORDS - set(_ALSO_FOREIGN.split())
# Shares of those words. English has about a third, so a tenth in another language is a mixture.
_PLAINLY_ENGLISH, _PARTLY_ENGLISH = 0.25, 0.1
_ENGLISH_OPENERS = ("i", "im", "we", "call")
_FEW_WORDS = 7


def language_of(text: str) -> str | None:
    """One of LANGUAGES; None for any other, and where the text is too short or mixed to tell."""
    chances = _chances_if_long(text)
    return next((name for name in LANGUAGES if chances[name] >= _SURE), None)


def is_written_in(text: str, language: str) -> bool | None:
    """None where the text is too short or too mixed to tell."""
    chances = _chances_if_long(text)
    if max(chances.values(), default=0) < _SURE or _RULED_OUT <= chances[language] < _SURE:
        return None
    return chances[language] >= _SURE


def is_foreign(text: str, english: Container[str] = STOP_WORDS) -> bool:
    """Whether even a short text shows signs of not being English.

    One Latin word shows none, and neither do words that are all known to be `english`.
    """
    sample, words = _read(text)
    if all(word in english for word in words) or (len(words) == 1 and words[0] < _AFTER_LATIN):
        return False
    if _is_marked_english(words) or not _seems_foreign(sample):
        return False
    # In "I am José Núñez" only the name is foreign.
    rest, words = _read(_NAME.sub("", text[:_SAMPLE]))
    return rest == sample or len(words) < 2 or _seems_foreign(rest)


def _is_marked_english(words: list[str]) -> bool:
    """In a few words one name sways the model, as in "i live in quito", so their frame decides."""
    if len(words) <= _FEW_WORDS and max(words) < _AFTER_LATIN:
        return words[0] in _ENGLISH_OPENERS or _english_share(words) > 0
    return _english_share(words) >= _PLAINLY_ENGLISH


def _seems_foreign(sample: str) -> bool:
    chances = _chances(sample)
    least = _LIKELIER * chances["English"]
    return any(
        chance > max(least, _LIKELY if name in _LABELS else _LIKELY_IF_RARE)
        for name, chance in chances.items()
    )


def _chances_if_long(text: str) -> Counter[str]:
    sample, words = _read(text)
    if len(words) < _FEWEST_WORDS:
        return Counter()
    # The model is slow to load and large, which plain English need not cost.
    if (share := _english_share(words)) >= _PLAINLY_ENGLISH:
        return Counter(English=1)
    chances = _chances(sample)
    return Counter() if share >= _PARTLY_ENGLISH and chances["English"] < _SURE else chances


def _read(text: str) -> tuple[str, list[str]]:
    sample = text[:_SAMPLE].lower()
    return sample, _WORD.findall(sample)


def _english_share(words: list[str]) -> float:
    return sum(word in _ONLY_ENGLISH for word in words) / len(words)


def _chances(sample: str) -> Counter[str]:
    """By a language's name if it is one of LANGUAGES, and else by its label."""
    chances: Counter[str] = Counter()
    for label, chance in _model().rank(sample):
        chances[_NAMES.get(label, label)] += chance
    del chances["zxx"]  # No language, such as code.
    return chances


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
