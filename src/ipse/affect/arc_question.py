"""Whether someone is asking about their own feelings, so that the model should see their arc.

A needless arc costs a few lines of prompt and a missing one costs the answer, so the patterns
lean towards yes.
"""

import re
import unicodedata
from functools import cache

from ipse.text.sentences import sentences

_END_CHARACTERS = 1000

# In a pattern, " … " is a short stretch of the same sentence, or a single space.
_GAP = r"\b[^.?!\n]{0,50}?\b"
_STATE = (
    r"(?:feel\w*|felt|cop(?:e|ed|ing)|h[eo]ld(?:ing)? up|far(?:ed|ing)|seem\w*|sound\w*"
    r"|c[oa]m(?:e|ing) across|t(?:ake|aken|aking|ook) (?:it|all|things|everything|the news)"
    r"|handl(?:ed|ing) (?:it|all|things|everything)|deal(?:t|ing) with (?:it|all|things|everything)"
    r"|react\w*|emotionally|mentally)"
)
_INNER = (
    r"(?:moods?|feelings|emotions|emotional \w+|spirits|morale|mental (?:state|health)|outlook"
    r"|state of mind|frame of mind|headspace|attitude|ups and downs|highs and lows"
    r"|(?:stress|anxiety|grief|happiness)|(?:low|lowest|high|highest) points?)"
)
_REVIEW = (
    r"(?:how(?! (?:do|can|could|should) i| to\b)|what(?! (?:can|could|should))|when|describe|sum"
    r"|summari[sz]e|summary|recap|trace|review|reflect|look(?:ing)? back|noticed?|remind me"
    r"|(?:walk|take|talk) me|tell me about|you (?:think|say|remember|seen?))"
)
_FELT = (
    r"(?:happ|sad|calm|angr|anxious|stress|upset|down\b|low\b|depress|hopeful|optimistic|positive"
    r"|negative|worried|moody|cheerful|miserable|tense|relaxed|myself"
    r"|(?:better|worse|good|bad) (?:place|way))"
)
_PATTERNS = (
    r"\bhows? … (?:been|was|were|went|gone|felt) … (?:for|on) me\b(?! to\b)",
    r"\bwhat … (?:like|meant) for me\b",
    r"\b(?:has|have|was|did) … (?:hard|tough|rough|easy|difficult) (?:for|on) me\b[^.!]{0,80}\?",
    r"\b(?:how|what|has|have) … (?:affected|changed|impacted|shaped|done to|taken out of) me\b",
    r"\b(?:did … (?:affect|change|hit)|how … treat(?:ed|ing)) me\b",
    r"\b(?:what|how much) … toll … me\b|\b(?:been|was) … roller ?coaster\b[^.!]{0,80}\?",
    r"\b(?:what|how|where) … (?:emotional|mental)(?:ly)? … (?:have|was|am) i\b",
    r"\b(?:where|how) (?:is|was|has) my (?:head|heart)\b",
    r"\b(?:am|was|have) i (?:been )?(?:coping|feeling|doing|getting) (?:\w+ )?(?:better|worse|ok)",
    rf"\bhow {_FELT}\w* i(?:ve| was| have| am| felt| got| seem)",
    rf"\b(?:how|what) (?:(?:have|had|did|was|am) i|i(?:ve| have| had| was| am|m)) … {_STATE}\b",
    rf"\b(?:how|what) (?:do|did|would) you \w+ i(?:ve|m)? … {_STATE}\b",
    r"\bhow (?:do )?i (?:felt|seem\w*|sounded|coped|reacted)\b",
    r"\bhow (?:(?:do|would) you \w+ )?(?:have i|ive|i have|am i|im|i am) "
    r"(?:been(?: doing)?|doing|changed|grown)(?: ?[?.,]|$| (?:lately|since|over|through|these|this"
    r"|recently|overall|so far|during))",
    r"\b(?:what|everything|all) … (?:ive|i have|have i|i) (?:been|gone|went) through\b",
    r"\bhow far (?:ive|i have|have i|do you think ive) come\b",
    rf"\b{_REVIEW} … my (?:\w+ )?{_INNER}\b",
    rf"\b(?:has|have|did|is|are) my (?:\w+ )?{_INNER} … (?:chang|improv|shift|been|better|worse)",
    r"\b(?:(?:have|was|am|did|(?<!how )(?<!what )do) i|you (?:think|say) i(?:ve|m)?) "
    rf"(?:\w+ ){{0,3}}{_FELT}",
    r"\b(?:do|did|have) i (?:seem|sound)(?:ed)? (?:\w+ )?(?:better|worse|different|ok)",
    # Spanish, Portuguese, French, Italian, German and Dutch, without their accents.
    r"\bcomo … (?:ha sido|fue|han sido|foi|tem sido) … pa?ra mim?\b",
    r"\bcomo … (?:me (?:he|tenho) sentido|me senti\w*|tenho me sentido|he estado|tenho estado)\b",
    r"\b(?:como|que|describe|descreva) … (?:mis?|meus?|minhas) (?:estado de )?"
    r"(?:animo|humor|emociones|emocoes|sentimi?entos)\b",
    r"\bcomment … (?:(?:ete|etait|passee?s?) … pour moi|(?:jai|ai-je|je lai) vecu"
    r"|(?:me suis(?:-je)?) sentie?|me sentais|mon (?:humeur|moral)|mes emotions)\b",
    r"\bcome? … (?:stat[aoei] … per me|mi (?:sono sentit[ao]|sentivo)|ho vissuto|mio umore)\b",
    r"\bwie … (?:(?:war|waren) … fur mich|fur mich … (?:war|gewesen)|ich mich … (?:ge)?fuhlte?"
    r"|(?:ging es|ist es) mir|es mir … (?:ging|ergangen)|meine (?:stimmung|gefuhle|laune))\b",
    r"\bhoe … (?:was … voor mij|voor mij … (?:was|geweest)|ik me … gevoeld|mijn stemming)\b",
    # Russian, Chinese, Japanese and Korean.
    r"\bкак\w* … (?:был\w* … для меня|для меня … был|я себя … чувствовал|мое настроение)",
    r"[对對]我[来來][说說].{0,12}(?:怎[么麼]样|怎麼樣|如何|什[么麼]样)",
    r"我.{0,10}(?:心情|情[绪緒]|感受|心路).{0,12}(?:怎|如何|什[么麼]|[吗嗎])",
    r"[私僕俺]にとって.{0,20}(?:どう|どんな)",
    r"[私僕俺]の(?:気持ち|感情|気分).{0,20}(?:どう|どんな|どの|振り返)",
    r"(?:나에게|저에게|나한테|저한테|내게|(?:내|제|나의) (?:기분|감정|마음))"
    r".{0,20}(?:어땠|어떻|어떤)",
)

# Beyond set phrases: a sentence that asks, looks at the speaker over time, and names a feeling.
_ASKS = re.compile(
    r"\?|^\W*(?:(?:so|and|but|ok|okay|honestly|please|be honest)\W+)*(?:how\w*|what\w*|when|where"
    r"|(?:have|am|was|did|do) i|has|tell|describe|compare|recap|sum|summari[sz]e|remind|chart|show"
    r"|give|walk|take me|rate)\b|\bi wonder\b"
)
_SEEKS_ADVICE = re.compile(
    r"\b(?:should|can|could|shall) i\b|\bhow (?:do i|to)\b|\bwhat do i (?:do|say)\b|\bsupposed to\b"
)
_FEELING = (
    rf"(?:{_FELT}|feel|felt|emotion|mood|mental|vibe|a mess\b|wreck|spiral|bounc\w+ back|cheer"
    rf"|grump"
    r"|nervous|burn\w+ out|heal(?:ed|ing)|recover(?:ed|ing)\b|cop(?:e|ed|ing)\b|struggl|thriv"
    r"|enjoy|lonel"
    r"|h[eo]ld\w* (?:it )?(?:up|together)|over (?:it|him|her)\b|moved on|scared|afraid|fright"
    r"|irrita|cranky|snappy|gloom|upbeat|bitter|at ease|complain|weather(?:ed|ing)|confiden"
    r"|overwhelm|exhaust|frustrat"
    r"|excit|griev|cry(?:ing)?\b|cried|panic|settled|fragile|resilien|on edge|at peace|rock bottom"
    r"|lighter"
    r"|brighter|f[ae]ll\w* apart|turned a corner|(?:all ?right|okay)\b(?! to)|unhapp|my (?:best"
    r"|worst|old self))"
)
_SPELL = r"(?:day|week|month|year|time|stretch|patch|period|moment|point|part|ride|journey)s?"
_WEIGHT = r"(?:good|bad|hard|rough|tough|eas|dark|bright|better|best|wors)\w*"
_OVER_TIME = r"(?:lately|recently|these days|during|since|back then|than (?:i|before)|used to)\b"
_OF_ONESELF = re.compile(
    "|".join(
        pattern.replace(" … ", _GAP)
        for pattern in (
            r"\b(?:(?:have|had|am|was|did|do) i|(?:think|say|reckon|notice\w*|like|how|whether|if"
            rf"|tell) i(?:ve|m)?) … {_FEELING}",
            r"\b(?:have|was|am|did|do) i (?:always |\w+ly )?(?:been|seem\w*|sound\w*|become|a|an"
            r"|more"
            rf"|less|so|this)\b … {_OVER_TIME}",
            rf"\b(?:mak\w+|made|get\w*|got|kept|keep\w*|left|seen?|saw) me (?:so |more "
            rf"|less )?{_FEELING}",
            rf"\bmy (?:\w+ )?(?:{_INNER}|vibe|temper|well-?being|confidence|nerves)\b(?! board)",
            rf"\bmy (?!best time){_WEIGHT} {_SPELL}\b|\b(?:me|my) … (?:emotionally|mentally)\b",
            rf"\b(?:been|got|gotten|getting|was|were) … {_WEIGHT} … (?:for|on) me\b(?! to\b)",
            rf"\b(?:kind|sort) of {_SPELL} (?:have i|ive|i have|did i) ha",
            r"\bhow(?:ve| have| was| am) i(?: been| doing)?"
            r"(?: ?\?|$| (?:when|back|at|in|before|then))",
            r"\b(?:changed|different) (?:in|about) me\b|\b(?:sum up|recap) my (?:year|month)\b",
            r"\b(?:worn|wore|ground|dragged|brought) me down\b|\bthe way (?:ive|i have) been\b",
            r"\b(?:have i|ive) (?:grown|changed|matured)(?: ?\?| (?:through|since|much|at all))",
            r"\bcompare … me … (?:now|then|today)\b|\b(?:am i|im) (?:still )?the same person\b",
        )
    )
)


def asks_about_feelings(text: str) -> bool:
    """True for "how has this whole thing been for me?" and the like, in eleven languages."""
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    said = re.sub(r"[^\S\n]+", " ", _folded(text.lower()))
    return bool(_question().search(said)) or any(
        _ASKS.search(sentence) and _OF_ONESELF.search(sentence)
        for sentence in sentences(said)
        if not _SEEKS_ADVICE.search(sentence)
    )


@cache
def _question() -> re.Pattern[str]:
    return re.compile(_folded("|".join(each.replace(" … ", _GAP) for each in _PATTERNS)))


def _folded(text: str) -> str:
    """Without the accents and apostrophes that people often leave out."""
    bare = re.sub("['’‘ʼ`\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare)
