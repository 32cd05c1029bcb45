"""Bring typed English to one spelling, so that each rule is written once."""

import re
from functools import lru_cache

import Stemmer  # type: ignore[import-not-found]

from ipse.memory.cognition import lexicon as lex
from ipse.text.dates import NUMBERS

_SPELLED_OUT = {
    **{"im": "i am", "ive": "i have", "youre": "you are", "shes": "she is", "hes": "he is"},
    **{"can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not"},
    **{"wont": "will not", "ain't": "am not", "let's": "let us", "lets": "let us"},
    **{"gonna": "going to", "wanna": "want to", "gotta": "have to", "u": "you", "ur": "your"},
    **{"pls": "please", "plz": "please", "rn": "now", "bc": "because", "cuz": "because"},
    **{"fav": "favourite", "fave": "favourite", "favorite": "favourite", "color": "colour"},
    **{"mum": "mother", "mom": "mother", "dad": "father", "gf": "girlfriend", "bf": "boyfriend"},
    **{"hubby": "husband", "whats": "what is", "thats": "that is", "idk": "i do not know"},
    **{"emojis": "emoji", "name's": "name is", "theyre": "they are", "weve": "we have"},
    **{f"{word}'s": f"{word} is" for word in lex.words("he she it that what there here who how")},
    **{
        f"{verb}{ending}": f"{verb} not"
        for verb in lex.AUXILIARIES - {"be", "am"}
        for ending in ("n't", "nt")
    },
}
_CLITICS = {"m": "am", "ve": "have", "re": "are", "ll": "will", "d": "would", "s": "'s"}
_WORD = re.compile(r"\w+(?:['.@:+/]\w+)*[+#]{0,2}")
_QUOTED = re.compile(r'"[^"]{1,2000}"|“[^“”]{1,2000}”|«[^«»]{1,2000}»|(?<!\w)\'.{1,600}?\'(?!\w)')
_NAME = re.compile(r"(?<![\w'])[A-ZÀ-ÞА-Я]\w*(?:[ -][A-ZÀ-ÞА-Я]\w+){0,4}")
_NOT_NAMES = lex.FUNCTION_WORDS | lex.SMALL_TALK | lex.TIME_WORDS | lex.VERBS


def straighten(text: str) -> str:
    """Straight apostrophes, at unchanged offsets."""
    return text.replace("’", "'").replace("‘", "'").replace("ʼ", "'")


def mask_quotes(text: str) -> str:
    """Blank out quotations of three words or more, at unchanged offsets: others said them."""
    return _QUOTED.sub(
        lambda quote: "~" * len(quote[0]) if quote[0].count(" ") > 1 else quote[0], straighten(text)
    )


def plain(text: str) -> str:
    """Lower-case words without punctuation, and with contractions spelled out."""
    return " ".join(map(_spell_out, _WORD.findall(straighten(text).lower())))


@lru_cache(maxsize=20_000)
def _spell_out(word: str) -> str:
    if word in _SPELLED_OUT:
        return _SPELLED_OUT[word]
    host, _, clitic = word.rpartition("'")
    return (
        f"{_spell_out(host)} {_CLITICS[clitic]}" if clitic in _CLITICS and _simple(host) else word
    )


def _simple(host: str) -> bool:
    return bool(host) and "'" not in host


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    base = lex.PAST_OF.get(word) or lex.PARTICIPLE_OF.get(word) or str(NUMBERS.get(word, word))
    # A stemmer may not be shared between threads, and costs little to make.
    return "have" if base == "has" else str(Stemmer.Stemmer("english", 0).stemWord(base))


def content(said: str) -> list[str]:
    """The stems of the words of a plain string that carry meaning."""
    return [stem(word) for word in said.split() if word not in lex.FUNCTION_WORDS]


def is_small_talk(said: str) -> bool:
    return all(word in lex.FUNCTION_WORDS or word in lex.SMALL_TALK for word in said.split())


def is_past(word: str) -> bool:
    regular = len(word) > 3 and word.endswith("ed") and not word.endswith("eed")
    return regular or word in lex.PAST_OF


def is_finite(word: str) -> bool:
    """Whether the word can be the verb of a third-person subject."""
    return (
        word in lex.AUXILIARIES
        or is_past(word)
        or (
            word.endswith("s") and not lex.VERBS.isdisjoint((word[:-1], word[:-2], word[:-3] + "y"))
        )
    )


def names(text: str) -> tuple[str, ...]:
    """Capitalised runs. One that opens a sentence counts only as the subject of a verb."""
    text = straighten(text)
    found = []
    for match in _NAME.finditer(text):
        run = match[0].split(" ")
        while run and (plain(run[0]).partition(" ")[0] in _NOT_NAMES or is_past(run[0].lower())):
            del run[0]
        opens = not text[max(0, match.start() - 2) : match.start()].strip(' .!?\n"*')
        opens = opens or text[match.start() - 2] in ".!?"
        if opens and len(run) == 1 and run[0] == match[0]:
            after = plain(text[match.end() : match.end() + 20]).partition(" ")[0]
            if not (is_finite(after) or after == "s") or run[0].endswith("ing"):
                continue
        if run:
            found.append(" ".join(run))
    return tuple(dict.fromkeys(found))
