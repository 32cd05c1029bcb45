"""Text to search terms, in any script. Stemming and stop words are English."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import Stemmer  # type: ignore[import-not-found]

MAX_CHARACTERS = 100_000
_MAX_TERM = 40

_STOP_WORDS = """
    a about after again all also am an and another any anything are as at be because been before
    being both but by can cannot could did do does doing done during each else even ever every for
    from get gets getting gonna got had has have having he her here hers herself him himself his how
    i if in into is it its itself just kinda let me might mine more most much must my myself no nor
    not of off on once one only onto or other our ours ourselves out over own quite really same
    shall she should so some something such than that the their theirs them themselves then there
    these they thing things this those though through to too until up us very wanna was we were what
    when where whether which while who whom whose why will with would yet you your yours yourself
    ah bye goodbye haha hello hey hi hmm lol nope oh ok okay please thank thanks thx wow yeah yep
    yes
"""
# Worth keeping, but too general to say what a text is about, however rare in a small store.
_GENERAL_WORDS = """
    always around away back bad best better big come day end few first give go good great help keep
    kind know last like little long look lot make many mean need never new next now often old part
    people place put recent right say see sort start still take tell think time today tonight try
    type use usual want way well year
"""
# A question asks "did she buy?" about a memory that says "I bought", which no stemmer joins.
_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught child:children choose:chose,chosen come:came draw:drew,drawn drink:drank,drunk
    drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found
    fly:flew,flown foot:feet forget:forgot,forgotten give:gave,given go:went,gone,goes
    grow:grew,grown hear:heard hold:held keep:kept know:knew,known lead:led learn:learnt lose:lost
    make:made man:men meet:met mouse:mice pay:paid person:people ride:rode,ridden run:ran say:said
    see:saw,seen sell:sold send:sent sing:sang,sung sit:sat sleep:slept speak:spoke,spoken
    spend:spent steal:stole,stolen swim:swam,swum take:took,taken teach:taught tell:told
    think:thought throw:threw,thrown tooth:teeth wake:woke,woken wear:wore,worn win:won woman:women
    write:wrote,written
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_BASE_FORM = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}
_CONTRACTION = re.compile(r"\b[a-z]{2,6}n['’]t\b|(?<=\w)['’](?:s|m|d|re|ve|ll)\b")

_SYLLABLES = "\u30a1-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u309f"
_WORD = re.compile(f"([{_SYLLABLES}{_LETTERS}]+)|([^ {_SYLLABLES}{_LETTERS}]+)")
# Characters that can be a word alone, less the commonest pronouns and particles.
_MEANINGFUL = re.compile(f"(?![的了是我你他她吗呢在私ー는은를을가이에요])[{_SYLLABLES}]")
# Marks that writers often leave out: Latin, Greek and Cyrillic accents, Hebrew and Arabic vowels.
_OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\ufe00-\ufe0f]")
_PIECE = re.compile(r"[^\x00-\x7f]{1,1000}")
_PLAIN_LETTER = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}

_local = threading.local()


def terms(text: str) -> list[str]:
    """The terms of a text's first 100,000 characters, in order. None holds white space.

    Scripts written without spaces give overlapping pairs of characters, and single ones too.
    """
    found: list[str] = []
    for unspaced, word in _WORD.findall(_fold(text[:MAX_CHARACTERS])):
        if unspaced:
            found.extend(_pieces(unspaced))
        elif word not in STOP_WORDS:
            found.append(_stem(word[:_MAX_TERM]))
    return found


def is_mostly_latin(text: str) -> bool:
    letters = [character for character in text[:1000] if character.isalpha()]
    return 2 * sum(letter < "\u0370" for letter in letters) >= len(letters)


def is_general(term: str) -> bool:
    return term in _general_terms()


@cache
def _general_terms() -> frozenset[str]:
    return frozenset(terms(_GENERAL_WORDS))


def _fold(text: str) -> str:
    # Normalising a long run of combining marks at once takes quadratic time, so it goes in pieces.
    plain = "".join(map(_fold_character, _CONTRACTION.sub(" ", text.lower())))
    return _PIECE.sub(lambda piece: unicodedata.normalize("NFC", piece[0]), plain)


@lru_cache(maxsize=16_384)
def _fold_character(character: str) -> str:
    if unicodedata.category(character) == "So":
        return f" {character} "
    folded = []
    for part in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()):
        category = unicodedata.category(part)
        if category[0] not in "LMN":
            folded.append("" if category == "Cf" and part != "\u200b" else " ")
        elif not _OPTIONAL_MARK.match(part):
            folded.append(_PLAIN_LETTER.get(part, part))
    return "".join(folded)


def _pieces(run: str) -> Iterator[str]:
    for start, character in enumerate(run):
        if len(run) == 1 or _MEANINGFUL.match(character):
            yield character
        if start + 1 < len(run):
            yield run[start : start + 2]


def _stem(word: str) -> str:
    # A stemmer keeps state between calls, so each thread has its own.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english")
    return str(_local.stemmer.stemWord(_BASE_FORM.get(word, word)))
