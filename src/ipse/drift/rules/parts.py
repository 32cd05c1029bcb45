"""Cut a sentence of a rule into parts: polarity, amounts, features, terms and the words between."""

import re
from dataclasses import dataclass
from functools import cache

from ipse.drift.rules.normal_form import PICTURES, QUOTES
from ipse.text.language import LANGUAGES


@dataclass(frozen=True)
class Part:
    """`kinds` names the checks that a thing, unit or form stands for."""

    role: str
    text: str
    kinds: tuple[str, ...] = ()


def _verbs(stems: str) -> str:
    """Each verb in every regular form."""
    forms = (
        rf"{stem[:-1]}(?:e[sd]?|ing)"
        if stem[-1] == "e"
        else rf"{stem}(?:e?s|{stem[-1]}?(?:ed|ing))?"
        for stem in stems.split()
    )
    return "|".join(forms)


# "Never question the user", "Don't list secrets": singular, these are nouns only when counted.
_ONE = r"(?:(?<=\ba )|(?<=# ))"
_THINGS = {
    "emoji": r"emojis?(?: (?:or|and) emoticons)?",
    "bullet points": r"bullet(?:ed)?[- ](?:points?|lists?)|bullets?",
    "numbered lists": r"numbered lists?",
    "lists": rf"lists|{_ONE}list",
    "headings": r"(?:section )?(?:headings?|headers)",
    "tables": rf"tables|{_ONE}table",
    "bold": r"(?<!be )bold(?:ing| text|face| formatting)?",
    "italics": r"italics",
    "code blocks": r"code (?:blocks?|fences?)",
    "Markdown": r"markdown(?: format(?:ting)?| syntax)?|formatting",
    "links": rf"(?:hyper)?links|{_ONE}link|urls?",
    "hashtags": r"hashtags?",
    "commas": r"commas?",
    "exclamation marks": r"exclamation (?:marks?|points?)|exclamations",
    "em dashes": r"em[- ]?dash(?:es)?(?: —$)?",
    "semicolons": r"semi-?colons?",
    "ellipses": r"ellips[ie]s",
    "asterisks": r"asterisks",
    "questions": rf"question marks?|questions|{_ONE}question",
    "closing question": r"(?:follow-?up|closing) questions?",
    "contractions": r"contractions?",
}
_CAPITALS = r"(?:(?:capital|upper[- ]?case) letters?|upper[- ]?case|capitals|caps)"
_UNITS = {
    "words in capitals": rf"words? (?:\w+ ){{1,2}}all[- ]{_CAPITALS}|all[- ]caps words",
    "words": r"words?(?: count)?",
    "sentences": r"sentences?",
    "paragraphs": r"paragraphs?|stanzas?",
    "lines": r"lines?",
    "characters": r"characters?|chars",
    "placeholders": r"placeholders?",
    "highlights": r"highlight(?:s|ed)?|italic(?:i[sz]ed?)?",
    "times": r"times?",
}
_LANGUAGE = "(?:" + "|".join(LANGUAGES) + ")"
_FORMS = {
    "user's language": r"(?:the )?user's (?:own )?language|(?:the (?:same )?|whatever |whichever )"
    r"language (?:as |of |that )?(?:the user|they)(?: (?:use|speak|write|wrote"
    r"|is using)s?(?: in)?)?",
    "language": rf"(?:(?:british|american|brazilian|simplified) )?{_LANGUAGE}"
    rf"(?: (?:or|and) (?:in )?{_LANGUAGE})*(?: language)?",
    "lower case": r"lower[- ]?case(?:d| letters?)?|small letters",
    "upper case": rf"(?:all[- ])?(?:caps lock|{_CAPITALS}|capitali[sz](?:e[sd]?|ation))",
    "plain text": r"plain[- ]?text",
    "JSON": r"(?:valid |raw )?json(?: object| block)?",
    "quoted": r"double quot(?:es?|ations?)(?: marks?)?|quotation marks",
    "title": r"title\b[^.]{0,60}?double angu?l(?:ar|e) brackets?",
    "postscript": r"(?:post[- ]?script|p\.s\.?)(?:[^.]{0,40}? (?:start|begin)\w* with \S+)?",
}
_SAYINGS = (
    r"key ?words?|phrases?|terms?|expressions?|fillers?|clich[ée]s?|buzzwords?|jargon|name"
    r"|catch ?phrase|greeting|pleasantries|platitudes|openers|motto"
)
_MANNER = (
    r"(?:short|brief|concise|terse|tight|punchy|snappy|crisp|clear|simple|plain|direct|warm|calm"
    r"|casual|formal|friendly|polite|kind|natural|professional|flowing|complete|full|blunt)(?:ly)?"
    r"|prose|conversational(?:ly)?|fluent(?:ly)?|brevity|sweet|(?:straight )?to the point"
)
_WORK = (
    r"code|user|human|owner|text|title|subject|summary|email|commit|report|content|documentation"
    r"|readme|discord|slack|whatsapp|telegram|signal|twitter|terminal|nobody|only|please|also|do"
    r"|never|always|don't|i|you|we|s?he|it|the|\w+[^aiu]s"
)
# A capitalised word before "never uses" is the persona's name, unless it names a kind of work.
_NAME = (
    rf"^(?!(?:{_WORK})\b)(?-i:[A-Z][\w-]+(?: [A-Z]\w+)?)(?= (?:(?:never|always|only) (?:use|say"
    rf"|speak|talk|write"
    r"|type|sign|end|start|ask|keep|replie|respond|answer)s|(?:does|must|will|should|can|won)"
    r"(?: ?not|n?'t| never| always| only)? (?:use|say|speak|reply|sign)"
    r"|speaks|talks|signs|responds|refuses|avoids|(?:replies|answers|writes) (?:in|only))\b)"
)
# Made of known words, and yet about what the agent does, is or is sent.
_BEHAVIOUR = (
    r"plain english|how to|(?:answer|avoid|skip)\w* (?:\w+ )?questions?|^messages (?:are|have)"
    r"|(?:answers?|(?:repl(?:y|ies)|responds?) to) (?:an? |any )?messages?"
    r"|the (?:tables?|lists?|links?|headings?|questions)|(?:i|you|s?he) ha(?:ve|s)(?! to)"
    r"|(?:i am|i'm|you are|you're|s?he is)(?: not| never)?(?= (?:an? |#|bold))"
)
# The first entry that matches wins, so a phrase stands before the words that it is made of.
_ROLES = {
    "joint": r",? ?\b(?:and|or|nor|but|then|without|with no|instead of|rather than)\b"
    r"|[,;—–]|(?<= )--?(?= )",
    "choice": r"#(?:=1|1-1)# of (?:the following|these)(?: \w+)?",
    "amount": r"#[\d=-]+#",
    "terms": rf"{QUOTES}|{PICTURES}",
    "other language": r"(?:any )?other languages?|another language",
    "address": r"(?:calls?|address(?:es)?|refers? to) (?:the user|users|anyone|people|me)(?: as)?",
    "self": r"(?:calls?|refers? to|describes?) (?:your|my|her|him|it)self(?: as)?",
    "filler": rf"{_NAME}|\{{\{{char\}}\}}|the (?:assistant|agent|bot)|(?:make|be) sure(?: that)?"
    r"|ensure(?: that)?|(?:don't|do not|never) forget|at all(?! times| caps)|at a time"
    r"|under any circumstances?|(?:the )?(?:total )?number of|in (?:particular|total|length)"
    r"|(?:to|with) (?:the user|users)|(?<=ask )the user|(?<=tell )the user|i (?:need|want) you"
    r"|it(?: i|')s (?:important|essential|vital) (?:that|to)|is (?:key|essential)"
    r"|(?<=emoji )us(?:e|age)"
    r"|wrap it up|(?:(?<=your )|(?<=my ))(?:working |only )?language(?= is)|of any kind"
    r"|language(?=:)"
    r"|should appear|wrap(?:s|ped)?(?! up)",
    "banned": r"(?:is|are) (?:strictly )?(?:forbidden|banned|prohibited|off[- ]limits|not allowed"
    r"|not permitted|not (?:in )?(?:your|my|her|his) (?:style|thing|vocabulary))"
    r"|out of(?= (?:your|my|all) )|(?<=\w-)free|(?<=: )(?:never|none|no|off)$",
    "not": r"(?:do|does|must|should|wo|ca|is|are)n'?t|cannot|never|not|no|dont|forbidden|banned"
    r"|under no circumstances?|(?:stays?|keeps?|steers?) (?:away|clear)|leaves? out|free of"
    r"|^(?:drop|ditch|lose|cut)(?= the emoji)|" + _verbs("avoid skip omit refrain refuse exclude"),
    "sign": r"sign(?:s|ed|ing)?(?:[- ]off)?|signature",
    "start": r"(?:first|opening) words?|kicks? off|greets? the user|"
    + _verbs("start begin open lead prefix preface"),
    "end": r"(?:last|final|closing) (?:words?|line|sentence)|wraps? up|"
    + _verbs("end finish close conclude"),
    "like": r"like|such as|e\.g\.?|i\.e\.?|for example",
    "except": r"except|other than|besides|apart from",
    "cap": r"hard (?:cap|limit)|max(?:imum)?|tops? out|tops|kept|"
    + _verbs("keep limit cap restrict stick fit"),
    "every": r"always|every(?: single)?(?: time)?|each|at all times|all the time|all",
    "only": r"only|just|entirely|exclusively|solely|completely|nothing but|purely",
    "reply": r"(?<!to )(?<!for )everything|repl(?:y|ies)|responses?|answers?|messages?|outputs?"
    r"|(?<=per )turn|(?<=all )conversations?",
    "include": _verbs("include contain mention appear"),
    "verb": r"(?<=never )drops?|(?<=you )text|runs?(?= #)|written|said|spoken|has|have|"
    + _verbs(
        "use say write speak talk respond type chat communicate ask add put send give utter tell "
        "format make go stay remain need insert match mirror switch shout deliver provide enclose "
        "punctuate present express employ produce render "
        "sprinkle decorate ramble conduct return get aim"
    ),
    "may": r"can|may|allowed|permitted",
    "letter": r"letters?",
    "saying": _SAYINGS,
    "manner": _MANNER,
    "in": r"in|into|with|using|as|within|inside|from",
    "to": r"to|of|at|per|throughout|around|by",
    "subject": r"(?:i|you|we|s?he)(?:'ll|'re|'m)?",
    "": r"an?|the|any|anything|anywhere|these|this(?= \w+:| exact)|following|exact(?:ly)?|your|my"
    r"|her|his|its|it(?:'s)?|things|yourself|me|there|is|are|am|be|do|does|must|should|shall|will"
    r"|would"
    r"|please|also|ever|period|whatsoever|strictly|absolutely|explicitly|remember|entire|whole"
    r"|information|altogether|outright|ok|okay|single|very|long(?! \w)|length|total|off|out|etc"
    r"|now",
}


@cache
def _lexicon() -> tuple[re.Pattern[str], list[tuple[str, tuple[str, ...]]]]:
    entries: list[tuple[str, tuple[str, ...], str]] = [
        ("unknown", (), _BEHAVIOUR),
        ("unit", ("words in capitals",), _UNITS["words in capitals"]),
        *(("form", (kind,), source) for kind, source in _FORMS.items()),
        *(("thing", (kind,), f"(?:markdown )?(?:{source})") for kind, source in _THINGS.items()),
        *((role or "filler", (), source) for role, source in _ROLES.items()),
        *(("unit", (kind,), source) for kind, source in _UNITS.items()),
        ("unknown", (), r"[^\s,;:.!?—–-]+"),
    ]
    # A match may not stop in the middle of a word.
    whole = "|".join(rf"({source})(?!(?<=\w)(?:\w|'\w))" for _, _, source in entries)
    return re.compile(whole, re.IGNORECASE), [(role, kinds) for role, kinds, _ in entries]


def parts_of(sentence: str) -> list[Part]:
    """The parts in order. Things in a list, as in "tables, lists or bold", make one part."""
    pattern, meanings = _lexicon()
    parts: list[Part] = []
    for match in pattern.finditer(sentence):
        role, kinds = meanings[(match.lastindex or 0) - 1]
        part = Part(role, match[0].lower().strip(", "), kinds)
        if role == "thing" and _continues_list(parts, sentence[match.end() :]):
            part = Part(role, part.text, parts[-2].kinds + kinds)
            del parts[-2:]
        parts.append(part)
    return parts


def _continues_list(parts: list[Part], rest: str) -> bool:
    if [part.role for part in parts[-2:]] != ["thing", "joint"]:
        return False
    joint = parts[-1].text
    return joint in ("and", "or", "nor") or (not joint and rest.startswith((",", " or", " and")))
