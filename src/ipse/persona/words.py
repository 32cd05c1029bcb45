"""Find a word or phrase in text of any script."""

import re

# Thai, kana, Han and Hangul (whose particles attach to the word) show no word edges.
_SPACED_LETTER = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def mentions(text: str, words: str) -> bool:
    """Whether `words` stand in the text other than as part of a longer word."""
    if not words or words not in text:
        return False
    letter = _SPACED_LETTER.pattern
    before = f"(?<!{letter})" if _SPACED_LETTER.match(words[0]) else ""
    after = f"(?!{letter})" if _SPACED_LETTER.match(words[-1]) else ""
    return bool(re.search(before + re.escape(words) + after, text))
