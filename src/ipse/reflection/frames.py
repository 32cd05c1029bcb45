"""The ways of correcting an assistant, in English, each with the order that it amounts to.

They fit any habit. They differ in how sure it is that the agent's habits are meant, and not
something in the user's life or one task.
"""

import re
from dataclasses import dataclass

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.clauses import COMMANDS


@dataclass(frozen=True)
class WishFrame:
    """An `addressed` one can only be about the agent. A `lasting` one is about no single task."""

    form: str
    pattern: re.Pattern[str]
    addressed: bool
    lasting: bool


def _frame(form: str, pattern: str, *, addressed: bool = False, lasting: bool = True) -> WishFrame:
    return WishFrame(form, re.compile(pattern, re.IGNORECASE), addressed, lasting)


_NOT = r"(?:don'?t|do not)"
_YOU_ARE = r"(?:you'?re|you are)"
_VERY = r"(?:(?:way|far|much|a bit|a little|still|just|really|always|being|getting) )*"
_SAYS = lex.either(
    lex.words(
        """use say write add put start begin open end finish close include repeat call tell remind
        suggest recommend offer ask answer reply respond explain give"""
    )
)
_PAST = rf"(?:\w+ed|{lex.either(frozenset(lex.PAST_OF) - {'was', 'were', 'forgot'})})"
_I_TOLD_YOU = r"i(?:(?:'ve)?(?: already)? (?:told|asked)| keep (?:telling|asking)) you"

# What the agent failed to do, or may do again. "You never cite" must not be read as "never cite".
OMITTED = (
    _frame("Use {}", r"(.{1,40}?) (?:is|are) (?:fine|ok|okay) (?:again|now|after all)"),
    _frame("{}", r"you (?:can|may) (.+?) (?:again|after all)"),
    _frame(
        "{}",
        r"(?:you (?:never|(?:forgot|keep forgetting|always forget) to)|you(?: still)? didn'?t"
        rf"(?=.* again$)|why (?:{_NOT}|won'?t|can'?t) you(?: ever| just)?"
        rf"|{_I_TOLD_YOU} to(?! stop| not)) (?!know\b)(.+)",
        addressed=True,
    ),
)
LESS = (
    _frame(
        "Avoid {}",
        rf"(?:stop|quit|avoid|cut out|{_I_TOLD_YOU} to stop|(?:why do )?you keep(?: on)?"
        rf"|{_YOU_ARE} (?:always|still|constantly|forever)|why are you(?: still| always)?"
        rf"|there you go(?: again)?|{_YOU_ARE}(?=.* again$)) (\w+ing\b.*)",
        addressed=True,
    ),
    _frame(
        "Do not {}",
        rf"(?:(?:you )?{_NOT}(?: keep(?= \w+ing)| (?:need|have) to)|(?:there'?s )?no need to"
        rf"|you (?:shouldn'?t|needn'?t)|{_I_TOLD_YOU} not to|how many times .{{0,30}} not to"
        r"|i(?:'d| would)? (?:rather|prefer(?: it)?(?: if)?|wish) you (?:didn'?t|wouldn'?t|not)"
        rf"|i {_NOT} want you to|(?:why do|(?:why )?must|do) you (?:always )?have to"
        r"|(?:why do|(?:why )?must) you(?: always| still| constantly)?(?! keep)"
        rf"|you (?:always|constantly|still)(?! know)|i (?:hate|dislike|{_NOT} like|can'?t stand)"
        rf"(?: it)? (?:when|how|that) you|it'?s (?:so )?annoying (?:when|how|that) you"
        rf"|(?:{_NOT} ever|never)(?= {_SAYS}\b)) (.+)",
        addressed=True,
    ),
    _frame("Do not {}", rf"(?:{_NOT}|not) ({_SAYS}\b.+)", addressed=True, lasting=False),
    _frame(
        "Do not {}",
        rf"(?:(?:you )?{_NOT}(?: ever)?|never|try not to|not(?= be\b)) (.+)",
        lasting=False,
    ),
    _frame(
        "Do not {}",
        r"you (?!are\b)(\w+(?<!ed)\b.*?) (?:(?:way |far )?too (?:much|often)|constantly"
        r"|all the time)",
        addressed=True,
    ),
    _frame("Do not {}", rf"you ({_PAST}\b.*?) (?:yet )?again$", addressed=True),
    _frame(
        "Avoid {}",
        r"(?:no more|enough(?: with| of)?|(?:cut|drop|lose|ditch)(?: out| down on| back on)?"
        r"|spare me|lay off|(?:ease up|go easy) on|tone down|(?:stop|quit)(?: it)? with"
        r"|(?:stop|quit)(?= the)|you use too (?:many|much)) (.+)",
        addressed=True,
    ),
    _frame(
        "Avoid {}",
        rf"(?:(?:(?:that'?s|that was|there are) )?{_VERY}too (?:many|much)"
        r"|(?:use )?(?:fewer|less)|(?:not|yet) another|again with|what'?s with|why all"
        rf"|no need for|i (?:really )?(?:hate|dislike|can'?t stand|{_NOT} (?:want|need|like)"
        r"|(?:didn'?t|never) ask(?:ed)? for|(?:could|can) do without)|(?:i'?m )?not a fan of"
        r"|i(?:'m| am) (?:so |getting )?(?:tired of|sick of|fed up with)) (.+)",
    ),
    _frame("Avoid {}", r"(?:avoid|skip|leave out) (.+)", addressed=True, lasting=False),
    _frame("Avoid {}", r"(?:no|(?:(?:write|answer|reply) )?without) (.+)", lasting=False),
    _frame("Avoid {}", rf"(?!(?:{lex.either(COMMANDS)}|you) )(?:that'?s )?(.{{1,40}}?) again$"),
    _frame(
        "Avoid {}",
        r"(.{1,40}?) (?:is|are|gets?) (?:\w+ )?(?:(?:annoying|irritating|tiresome|old)$"
        r"|driv\w+ me (?:nuts|mad|crazy|insane)|on my nerves)",
    ),
    _frame("Be less {}", r"be less (.+)"),
    _frame(
        "Be less {}",
        rf"(?:(?:{_YOU_ARE}|you sound|(?:that|this|it)(?:'s| is| was)|your \w+ (?:is|are|was|were))"
        rf" )?{_VERY}too (\w+)$",
    ),
)
MORE = (
    _frame("{}", rf"(always (?:{_SAYS}|{lex.either(COMMANDS)}|cite|lead)\b.+)", addressed=True),
    _frame("{}", r"((?:be|keep (?:it|things|your \w+)) .+)", lasting=False),
    _frame("Use {}", r"i(?:'d| would)? (?:much )?prefer (?!it\b|you\b|to\b)(.+)"),
    _frame("Use {}", r"(?:(?:use|add) )?(more .+)", lasting=False),
    _frame("Be {}", r"(\w+er)$", lasting=False),
    # With "a" or "that" it would ask for one thing, once.
    _frame(
        "{}",
        r"((?:use|include|cite|stick to|(?:answer|reply|write) in)"
        r"(?!.*\b(?:an?|another|one|it|that|this|them)\b) .+)",
        lasting=False,
    ),
    _frame(
        "Use {}",
        rf"(?!(?:{lex.either(COMMANDS)}|an?|i|you) )((?:\S+ ){{1,3}}instead of .+)",
        lasting=False,
    ),
)
