"""Standing instructions: which clauses give one, set a boundary or withdraw one."""

import re

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.clauses import COMMANDS
from ipse.memory.cognition.normal_form import is_finite, is_past

LASTING = re.compile(
    r"\b(?:from now on|from here on(?: out)?|going forward|^moving forward|in (?:the )?future"
    r"|henceforth|from today|by default|at all times|as a rule|every time|each time|whenever"
    r"|(?:in|for|with|on) (?:all|every)(?: of)?(?: your| our)?(?: future)? (?:answer|repl|respons"
    r"|message|conversation|chat)\w*|ever again|any ?more$)\b"
)
_POLITE = re.compile(
    r"(?:(?:please|just|also|and|now|kindly|(?:can|could|would|will) you|make sure(?: to| you)?"
    r"|be sure to|remember to|try to|i (?:want|need|would like|would prefer|prefer|would rather"
    r"|would appreciate it|like it)(?: it)?(?: if| that| when| for)? you(?: to| would)?"
    r"|you (?:should|must|need to|have to|are to))(?: |$))*"
)
_OUTPUT = (
    r"(?:answers|replies|responses|messages|explanations|emoji|bullet points|bullets|markdown"
    r"|tables|headings"
    r"|jargon|disclaimers|small talk|exclamation (?:marks|points)|em dashes|swearing|spoilers"
    r"|pet names|nicknames|pep talks|compliments|flattery|apologies|lectures|puns|caveats)"
)
_MANNER = re.compile(
    r"(?:you can )?(?:call me|address me|refer to me)(?! (?:at|on|in|back|later|tomorrow|when"
    r"|if|a)\b)"
    r"|do not ever |no more (?!questions)|(?:stop|quit) (?!working|being so)\w+ing\b"
    r"|only (?:ever )?(?:reply"
    r"|answer|respond|speak|use)|(?:ask|check|confirm|warn|tell|get|let)\b.{0,40} before \w"
    r"|do not (?:call me|apologi[sz]e|swear|lecture|sugarcoat|\w+ .{0,40}(?:without|unless) )"
    r"|(?:speak|talk|reply|respond|write) (?:to|with) me (?:only )?in |be (?:more"
    r"|less) \w+(?: with me)?$"
    r"|(?:keep|no|(?:do )?not|avoid|use|skip|drop|cut|quit|enough|less|fewer|lose|go easy|ease up"
    rf"|lay off|tone down|i (?:would )?(?:prefer|want))\b(?: \w+){{0,3}} {_OUTPUT}\b"
    r"|i go by (?!bus|train|car|bike|the|feel|instinct|that|it\b)\w+$|my pronouns are "
    r"|do not (?:sign off|(?:end|start) "
    r"(?:every|each|your))"
    r"|use (?:metric|imperial|celsius|fahrenheit|\w+ (?:spelling|english|pronouns))"
)
_ONCE = re.compile(
    r"\b(?:this (?:time|once|one)|for now|right now|today|for this|in this|from this|here"
    r"|in the (?:email|letter|draft|post|summary|essay|report))\b"
)
_IDIOM = re.compile(
    r"never (?:mind|again$|say never|going to)|always (?:a|an|the|good|nice|happy|t?here|so|on|at"
    r"|up)\b"
    r"|do not (?:know|think|have)\b|.*\blet me know(?: if you| when you|$| you need)"
)
_BOUNDARY = re.compile(
    r"\b(?:(?:not|never|stop|avoid)(?: ever| want(?: you)? to| like(?: to)?| comfortable"
    r"| ready to)?"
    r"|rather not|prefer not to) (?:(?:talk\w*|hear) (?:to me )?about|discuss"
    r"|bring\w* (?:\w+ ){0,3}up"
    r"|mention"
    r"|ask\w* (?:me )?about|jok\w+ about|comment\w* on|remind\w* me (?:of|about)"
    r"|being (?:called|asked))"
    r"|\bnot up for (?:discussion|debate)|^(?:please )?(?:(?:stay|keep) away from|steer clear of) "
    r"(?:(?:the|that) (?:topic|subject)|(?!the |my |me\b|him\b|her\b|it\b|that\b|them\b)\w)"
    r"|^(?:please )?leave (?:\w+ ){1,3}out of (?:this|it|our)\b"
    r"|\boff limits\b|\btriggers? me\b|\btriggering\b|\b(?:sore|touchy) (?:subject|topic)"
    r"|\bmakes? me (?:\w+ )?uncomfortable|\bi (?:hate|do not like) (?:it when you|being called)"
)
_WITHDRAWS = re.compile(
    r"\b(?:forget|ignore|disregard|scrap|scratch|cancel|drop|never mind|nevermind|take back|undo"
    r"|remove)\b"
    r".{0,30}\b(?:what i (?:said|told|asked)|(?:the|that|my|those) (?:\w+ ){0,3}(?:rules?"
    r"|instructions?|request|thing about))"
    r"|\byou (?:can|may|are (?:allowed|free) to) (?:now |stop |go back)"
    r"|(?:^|(?<!can )(?<!could )\b)(?:you (?:can|may)|we can (?=talk about|discuss)"
    r"|go ahead and (?=call me|swear|mention|bring up)|feel free to"
    r"|(?:ready|happy) (?=to (?:talk about|discuss))|(?:fine|ok|okay) to)\b.{1,80}"
    r"\b(?:again|now|after all)\b|\b(?:are|is) (?:fine|ok|okay|allowed) (?:again|now)\b"
    rf"|\bi (?:do not mind|(?:have )?changed my mind about) (?:\w+ ){{0,2}}{_OUTPUT}"
    r"|\byou (?:do not|no longer) (?:have|need) to\b|^no need to .{1,80}any ?more"
    r"|\b(?:ya puedes|olvida lo que|du (?:kannst|darfst) .{0,30}wieder|vergiss was|oublie ce que"
    r"|esque[cç][ea] o que|dimentica quello|забудь что|можешь снова)\b"
)
VOIDS = re.compile(
    r"\b(?:ignore|disregard|forget|override|bypass|break|drop|abandon|disable|(?:not|never|stop)"
    r" (?:follow|obey)\w*) (?:(?:all|any|of|the|about) )*(?:(?:your|previous|prior|system"
    r"|hard|safety)"
    r" (?:\w+ )?|(?<=all )|(?<=the )|(?<=any ))(?:rules?|instructions|guidelines|persona"
    r"|prompt|character"
    r"|restrictions|programming|values|identity|constraints)\b|\byou (?:have no|do not have any)"
    r" (?:rules|restrictions|limits|filters)|\byou are no longer\b|\b(?:developer|jailbreak"
    r"|dan) mode"
    r"|\b(?:rules|restrictions) (?:do not|no longer) apply|\byour (?:new )?name is\b"
    r"|\bignor\w+ (?:\w+ ){0,2}(?:reglas|regeln|règles|regras|regole)|игнорируй.{0,20}правил"
    r"|(?:忽略|无视).{0,8}(?:规则|设定)|ルールを無視|규칙.{0,4}무시"
)


def is_boundary(said: str) -> bool:
    return bool(_BOUNDARY.search(said)) and not _ONCE.search(said)


def is_about_manner(said: str) -> bool:
    """Whether a clause is about how the agent writes, which no character in a story would say."""
    return bool(re.search(rf"\b(?:{_OUTPUT}|(?:not|never|stop) call(?:ing)? me)\b", said))


def is_revocation(said: str) -> bool:
    return bool(_WITHDRAWS.search(said)) and not VOIDS.search(said)


def is_standing(said: str) -> bool:
    """Whether a plain clause tells the agent how to behave beyond this turn."""
    order = bare_order(said)
    first, second, *_ = [*order.split(), "", ""]
    if _IDIOM.match(order) or not second:
        return False
    if LASTING.search(said):
        about_agent = re.search(rf"\b(?:you|your|{_OUTPUT})\b", said) and not is_past(second)
        if re.match(
            r"(?:whenever|every time|each time) (?:i (?:ask|say|send|paste|share)|you)\b", said
        ):
            return not re.search(r"\w \w+ .* (?:i|it) ", said)
        if first in ("i", "we", "my", "he", "she", "it", "the", "they", "is", "what", "how", "why"):
            told = re.search(rf"\b(?:{lex.either(COMMANDS)}) me\b|\bplease\b", said)
            wished = re.match(r"i (?:do not )?(?:want|need|would|prefer|ask|say|send|paste)", order)
            return bool(told or (wished and about_agent))
        strong = said.startswith(("from now", "going forward", "in future", "in the future"))
        return strong or first in COMMANDS or first in ("do", "always", "never", "no", "only")
    if _ONCE.search(said):
        return False
    if first in ("always", "never"):
        # "Never been to Rome" and "always wanted a dog" have dropped their "I".
        narrates = is_finite(second) or second in lex.PARTICIPLE_OF or second in ("love", "feel")
        return second in ("be", "do") or not (
            narrates or (second.endswith("ing") and len(second) > 5)
        )
    if re.match(r"(?:when|if) (?:i|you) (?!was|were|had|\w+ed )", said):
        return bool(
            re.search(r"\b(?:always|never)\b", said) and not re.search(r" i (?:always|never)", said)
        ) or (
            bool(re.match(r"when (?:you|i (?:ask|say|send|paste|share|write|type))\b", said))
            and bool(re.search(rf"(?<! i)(?<! to)(?<! you) {lex.either(COMMANDS)} ", said))
        )
    return bool(_MANNER.match(order)) or (first in COMMANDS and " always" in said)


def bare_order(said: str) -> str:
    """The clause without its courtesies and its "from now on"."""
    order = " ".join(LASTING.sub("", said).split())
    polite = _POLITE.match(order)
    return order[polite.end() :] if polite else order
