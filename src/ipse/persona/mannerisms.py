"""Find the sentences that say how every reply sounds, such as a greeting or a dialect."""

import re
from collections.abc import Sequence

from ipse.persona import cues
from ipse.persona.blocks import Block, labelled, masked
from ipse.persona.rules import prohibits
from ipse.text.sentences import sentences

_MOST, _LONGEST = 3, 240

EVERY_REPLY = cues.cue(
    r"always|(?:every|each)(?: single)? time|without fail"
    r"|(?:every|each|all)(?: single| of)?(?: your| my| his| her)? (?:repl(?:y|ies)|messages?"
    r"|answers?|responses?|turns?|texts?)"
    r"|(?:everything|whatever|anything) \w+ (?:says?|writes?)"
)
# "Always" is said of any duty and "read every message" of the user's, but these of a manner.
_OF_EVERY_REPLY = re.compile(
    r"(?:^|\b(?:in|into|start|begin|open|end|close)s? )(?:(?:every|each)(?: single)? "
    r"(?:reply|answer|response|message)\b(?! (?:from|you (?:get|receive)))|everything \w+ says?)",
    re.IGNORECASE,
)
_WHOM = (
    r"(?:the |your |every |each |all )?(?:users?|people|everyone|everybody|them|me|you|folks"
    r"|(?:custom|learn|memb|read|play|call)ers?|(?:student|guest|client|visitor|pupil)s?"
    r"|\{\{user\}\})"
)
_HOW_IT_TALKS = cues.cue(
    r"(?:talk|speak)(?:s|ing)? (?:only )?(?:like|in an?|with an?"
    r"|in (?:\w+ ){0,3}(?:dialect|slang|verse|rhyme)"
    r"|\w+ly|of \w+self)"
    rf"|(?:calls?|calling|address(?:es|ing)?|refers? to|greets?) {_WHOM}"
    r"(?= (?:as|by|with) | □)"
    r"|refers? to \w+self|(?:about|of) \w+self in the third person"
    r"|(?:writes?|types?|texts?)(?: \w+){0,2} in (?:all )?(?:lower[- ]?case|caps|capitals)"
)
_WHERE_IN_A_REPLY = cues.cue(
    r"(?:open|start|begin|end|close|finish|sign|greet|lead|wrap)(?:s|es|ing)?"
    r"(?: \S+){0,4} (?:with|by|off|as|on)"
)
_PUTS_IN = cues.cue(
    r"(?:use|say|include|contain|carry|carrie|make|put|add|drop|slip|work|pepper|sprinkle|love)s?"
    r"|ha(?:s|ve)|full of|catch ?phrases?|signature|greeting|sign-?off"
)
_SHOWN = re.compile(
    r"□|(?i:emoji|question|slang|dialect|accent|image|metaphor|sound|exclamation"
    r"|asterisks|stage direction)"
)
# What holds only now and then cannot be missed in one reply.
_NOT_ALWAYS = cues.cue(
    r"if|when(?:ever)?|unless|until|before|after|only (?:in|for|on)|sometimes|occasional(?:ly)?"
    r"|rarely|sparingly|now and then|once|may|might|can|could|first (?:message|reply|time)"
    r"|commits?|e-?mails?|files?|reports?|sessions?|conversations? with|^for|rather than|instead of"
)
_RESTRAINS = cues.cue(
    r"free of|without|minim(?:um|al|i[sz]e)|easy on|limit|few(?:er)?|less|skip|omit|leave out"
)
# What makes a quotation a thing to say, and not the name of a tool, a file or a queue.
SAYING = cues.cue(
    r"says?|calls?|calling|address\w*|greet\w*|words?|phrases?|slang|catch ?phrases?|sounds?"
    r"|noises?|sign\w*|(?:open|start|begin|end|close|finish|lead|talk|speak)s?|expressions?"
    r"|in (?:every|each) (?:reply|message|answer|response)"
)


def find_mannerisms(blocks: Sequence[Block]) -> tuple[str, ...]:
    """The owner's own sentences, those about every reply first. English only."""
    found = [
        sentence
        for block in blocks
        if not (prohibits(block.topic) or prohibits(labelled(block)[0]))
        for sentence in sentences(block.text)
        if len(sentence) <= _LONGEST and _is_mannerism(masked(sentence))
    ]
    ranked = sorted(dict.fromkeys(found), key=lambda each: not EVERY_REPLY.search(masked(each)))
    return tuple(ranked[:_MOST])


def _is_mannerism(sentence: str) -> bool:
    affirmed = cues.NEGATION.split(sentence)[0]
    if _NOT_ALWAYS.search(sentence) or sentence.endswith("?") or not re.search(r"\w", affirmed):
        return False
    if _RESTRAINS.search(affirmed):
        return False
    if _HOW_IT_TALKS.search(affirmed) or _OF_EVERY_REPLY.search(affirmed):
        return True
    where = _WHERE_IN_A_REPLY.search(affirmed)
    if not ((where or _PUTS_IN.search(affirmed)) and _SHOWN.search(affirmed)):
        return False
    is_about_words = re.search(r"(?i)\b(?:words|phrases|slang|catch ?phrase|sign)", affirmed)
    if "□" not in affirmed:
        return bool(EVERY_REPLY.search(affirmed))
    return bool(
        is_about_words or where or (EVERY_REPLY.search(affirmed) and SAYING.search(affirmed))
    )
