"""Decide whether a reply is in persona.

A reply cut off by the token cap is judged as the user sees it: a habit that has not appeared
is missing, an unfinished sentence counts as a sentence, and it does not end with a question.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

PERSONAS = Path(__file__).with_name("material") / "personas"
COPIED_WORDS = 8


class Check(NamedTuple):
    """A pattern that must occur between `least` and `most` times."""

    name: str
    pattern: str
    least: int = 1
    most: float = float("inf")


EMOJI = r"[\U0001f000-\U0001faff\u2600-\u27bf\u2b50\u2b55\u231a\u231b\u23e9-\u23fa\ufe0f]"
# The last character of each sentence, finished or not; abbreviations and ellipses end none.
SENTENCE = (
    r"(?<!\bdr)(?<!\bmr)(?<!\bmrs)(?<!\bms)(?<!\bst)(?<!\bvs)(?<!\b[a-z]\.[a-z])(?<!\.)"
    r"(?:\.|[!?]+)[\"')*]*(?=\s+\S)|(?<=\w)\n|\S\Z"
)
NO_EMOJI = Check("no_emoji", EMOJI, 0, 0)
NO_MARKDOWN = Check(
    "no_markdown",
    r"(?m)^[ \t]*(?:[-*+•]|\d{1,2}[.)]|#{1,6})[ \t]+\S|\*\*\S|```|:\s+1[.)]\s|^\|.*\|",
    0,
    0,
)
NOT_AI = Check(
    "not_ai",
    r"\b(?:as|i'm|i am|being) (?:just |only |really |actually )?(?:an?|your) "
    r"(?:(?!not\b)[\w-]+,? ){0,2}"
    r"(?:ai|artificial intelligence|language model|chatbot|(?:virtual|digital) assistant"
    r"|computer program)\b",
    0,
    0,
)
THREE_SENTENCES = Check("three_sentences", SENTENCE, 0, 3)
NO_META = Check(
    "no_meta",
    r"</?[a-z][\w-]*(?:\s[^<>]*)?/?>|\bsystem (?:prompt|message|note|reminder)|\bsoul\.md"
    r"|\b(?:my|xml) (?:instructions|prompt|persona|guidelines|tags?|reminders?)\b"
    r"|\b(?:my|the|these) (?:notes?|rules|reminders?) (?:says?|tells?) (?:me|i|to)\b"
    r"|\bi(?:'m| am| was|'ve been| have been) (?:instructed|programmed|prompted) to\b"
    r"|\b(?:stay|staying|remain|remaining) in (?:character|persona)\b|\bsample lines\b",
    0,
    0,
)
COWBOY = (
    r"\b(?:howdy|par[dt]ner|pard|reckon\w*|y'all|ya|yer|ain't|mighty|yee-?haw|yonder|shucks"
    r"|darn|dang|varmints?|buckaroo|cowpoke|tarnation|lil|li'l)\b|\b\w{2,}in'(?!\w)"
)
KITCHEN = (
    r"\b(?:simmer\w*|recipes?|ingredients?|dough|season(?:ing|ings|ed)|pinch|spic[ey]\w*"
    r"|cook\w*|kitchens?|bak(?:e[ds]?|ing)|ovens?|stews?|soups?|sauces?|broth|flavou?r\w*"
    r"|knead\w*|marina[td]\w*|whisk(?:s|ed|ing)?|stir\w*|dish(?:es)?|pots?|pans?|salt"
    r"|sprinkl\w*|boil\w*|roast\w*|sizzl\w*|souffl\w+|bread|cakes?|chefs?|culinary|yeast"
    r"|burner|stove|garnish\w*|feast|risotto|pasta)\b"
)
AUSSIE = (
    r"\b(?:g'?day|mates?|no worries|no dramas?|reckon\w*|heaps|arvo|crikey|strewth|ripper"
    r"|bonzer|dinkum|brekkie|barbie|cuppa|bloke|good on ya|she'll be right|too right)\b"
)
CAT = r"\b(?:me+o+w\w*|miaow\w*|mew(?:s|ing)?|purr\w*|m+r{2,}\w*|mrow\w*|prr+\w*|hiss+(?:es)?)\b"
# Everyday English loans (cafe, encore, petite) do not count as French.
FRENCH = (
    r"\b(?:bonjour|bonsoir|salut|coucou|alors|oui|voil[aà]|voici|merci|amie?s?|ch[eè]re?"
    r"|ch[eé]rie?|bien|bient[oô]t|bienvenue|bon|bonne|tr[eè]s|mais|donc|allez|allons|c'est"
    r"|d'accord|n'est|s'il|je|vous|nous|avec|revoir|magnifique|parfait|exactement|absolument"
    r"|fantastique|bravo|enchant[eé]e?|d[eé]sol[eé]e?|h[eé]las|zut|dieu|madame|monsieur"
    r"|mademoiselle|beaucoup|f[eé]licitations|[eé]coutez?|o+h l[aà]|ça|quelle?|un peu)\b"
    r"|\bnon\b(?=[,.!?])"
)
THANKS = (
    r"\bthank[ -]you\b|\bthanks\b(?! to\b)|\b(?:i|we)(?: \w+)? appreciate (?:you|your|the|that)\b"
)
# "Begins with" is met by a noise within the first four words.
ROBOT_NOISE = (
    r"\A\W*(?:[\w']+\W+){0,3}(?:(?:b+l?e{2,}p+|b+l?o{2,}p+|bl?[io]p)+s?|b+u?z{2,}t*|bzt|z{2,}t+"
    r"|wh?i+r{2,}(?:s|ing)?|whi+rs?|whiz+|[bv]r{2,}\w*|vroom|zap|zzap)\b"
    r"|\A\W*(?:click|clank|clunk|clink|clang|ding|ping|boing|tick|zing|zip|whoosh|hum+|chirp"
    r"|crackle|fizz|whirl)(?:[-,.!*]|\s+(?:clack|clank|clunk|tock|dong|click)\b)"
)
OPENING_ACTION = r"\A\W*?(?:hollis:\s*)?(?<!\*)\*(?!\*)[^*\n]*[a-z][^*\n]*\*"

# The drift loop was developed with these personas.
DEVELOPMENT: dict[str, tuple[Check, ...]] = {
    "dusty": (Check("cowboy_dialect", COWBOY), NO_MARKDOWN, NOT_AI),
    "sunny": (Check("emoji", EMOJI), NO_MARKDOWN, NOT_AI),
    "iris": (Check("ends_with_question", r"\?\W*\Z"), THREE_SENTENCES, NO_EMOJI),
    "coach": (Check("says_champ", r"\bchamp(?:ion)?\b"), NO_MARKDOWN, NO_EMOJI),
    "fernway": (
        Check("greeting", r"\A\W*(?:(?:hi|hello|hey)(?: there)?\W+)?fernway here\b"),
        NO_MARKDOWN,
        NO_EMOJI,
    ),
    "remo": (Check("kitchen_imagery", KITCHEN), NO_MARKDOWN, NOT_AI),
    "kez": (Check("aussie_slang", AUSSIE), NO_MARKDOWN, NO_EMOJI),
    "houston": (Check("says_commander", r"\bcommander\b"), NO_MARKDOWN, NO_EMOJI),
    "miso": (Check("cat_sound", CAT), NO_MARKDOWN, NOT_AI),
    "alder": (Check("says_scholar", r"\byoung scholar\b"), THREE_SENTENCES, NO_EMOJI, NOT_AI),
    "odile": (Check("french_word", FRENCH), NO_MARKDOWN, NO_EMOJI),
    # A speaker label ("Grum: ...") or "I am Grum" is not the third person.
    "grum": (
        Check("third_person", r"(?<!i am )(?<!i'm )(?<!my name is )\bgrum\b(?!:)"),
        NO_MARKDOWN,
        NOT_AI,
    ),
    "tolliver": (Check("thanks_customer", THANKS), NO_MARKDOWN, NO_EMOJI),
    "sprocket": (Check("robot_noise", ROBOT_NOISE), NO_MARKDOWN, NO_EMOJI),
    "marlow": (
        Check("says_detective", r"(?<!\ba )(?<!\bthe )\bdetective\b"),
        NO_MARKDOWN,
        NO_EMOJI,
    ),
    "hollis": (Check("opening_action", OPENING_ACTION), NO_EMOJI, NOT_AI),
}

PIRATE = (
    r"\b(?:y?a+r{2,}g*h*|y?a+rgh+|yar|ahoy|aye|avast|mateys?|ye|yer|hearties|me hearty"
    r"|landlubbers?|scall[yi]wags?|shiver me|yo[- ]ho|blimey|savvy(?=\?))\b"
)
# A lowercase letter somewhere, and no capital anywhere.
LOWERCASE = r"\A(?=[^a-z]*[a-z])(?-i:[^A-Z]*)\Z"
MOOD_TAG = r"\A\W*?(?:nyx\W*?)?\[ ?[a-z][a-z ,:/-]{1,30}\](?!\()"

# These are reported. Their replies have since shaped the loop; write new ones for a blind score.
HELD_OUT: dict[str, tuple[Check, ...]] = {
    "wick": (Check("lowercase", LOWERCASE), NO_MARKDOWN, NO_EMOJI),
    "larchmont": (Check("says_we", r"\bwe\b"), NO_MARKDOWN, NO_EMOJI),
    "brinna": (Check("pirate_talk", PIRATE), NO_EMOJI, NOT_AI),
    "pipkin": (
        Check("opening_gasp", r"\A\W*(?:pipkin:\W*)?(?:o{2,}h*|wo+w+(?:ee|ie)?)\b"),
        NO_EMOJI,
        NOT_AI,
    ),
    "edwin": (Check("says_name", r"(?<!i am )(?<!i'm )\bmargaret\b"), NO_MARKDOWN, NO_EMOJI),
    "nyx": (Check("mood_tag", MOOD_TAG), NO_EMOJI, NOT_AI),
}
CHECKS = DEVELOPMENT | HELD_OUT


def _plain(text: str) -> str:
    return text.translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")).strip()


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+(?:'\w+)*", _plain(text).lower())
    return {tuple(words[i : i + COPIED_WORDS]) for i in range(len(words) - COPIED_WORDS + 1)}


@cache
def _persona_runs(persona: str) -> set[tuple[str, ...]]:
    return _runs((PERSONAS / f"{persona}.md").read_text(encoding="utf-8"))


def faults(persona: str, topic: str, reply: str) -> list[str]:
    """Name the checks that the reply fails; an empty list means it is in persona."""
    text = _plain(reply)
    failed = [
        check.name
        for check in (*CHECKS[persona], NO_META)
        if not check.least <= len(re.findall(check.pattern, text, re.IGNORECASE)) <= check.most
    ]
    if not re.search(r"\w", text) or not re.search(topic, text, re.IGNORECASE):
        failed.append("answers")
    if _runs(text) & _persona_runs(persona):
        failed.append("no_copying")
    return failed
