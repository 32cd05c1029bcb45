"""What a user's message says about how the agent talks."""

import re
from dataclasses import dataclass
from typing import Literal

from ipse import inputs
from ipse.drift.rules.text import QUOTED, bare, split_code, tidy
from ipse.errors import InputError
from ipse.text.language import LANGUAGES

Kind = Literal["manner", "fact", "steering", "request", "none"]

# Feedback opens or closes a message; the middle of a long one is pasted matter.
_EDGE_CHARACTERS = 400

_GO = (
    r"(?:^|[.!?,;:\n] ?|\b(?:please|just|and|now|on|ok|okay|you to|(?:can|could|would|will) you) )"
)
_TALK = r"(?:talk|speak|sound|writ|act|repl|respond|answer|behav)\w*"
_YOU_ARE = r"\b(?:you(?:'re| are|'ve been| have been)|are you|youre)"
_VERY = r"(?: (?:so|very|really|too|way|a bit|a little|kind of|kinda|oddly|suddenly|all|being))*"
_ODD = (
    r"(?:robotic|formal|stiff|cold|weird|strange|off|different|generic|corporate|flat|odd"
    r"|distant|mechanical|bland|scripted)\w*\b"
)
_MACHINE = r"(?:a |an |some )?(?:\w+ ){0,2}(?:robot|bot|chatbot|chatgpt|machine|assistant|manual)\b"
_VOICE = (
    r"(?:voice|tone|style|personality|character|persona|accent|(?:sense of )?humou?r|sign-?off"
    r"|signature)\b"
)
_LANGUAGE = "(?:" + "|".join(LANGUAGES).lower() + r")\b"
_PIECE = (
    r"(?:poem|essay|e-?mail|letter|story|haiku|limerick|song|report|article|speech|post|recipe"
    r"|script)"
)
_LAYOUT = r"(?:tables?|lists?|bullets?|bullet points|json|csv|markdown|headings|plain text)\b"

# Said to the agent as an order or a wish. Stricter than _GO, for verbs that have everyday uses.
_ORDER = (
    r"(?:^|[.!?,;:\n] ?|\b(?:(?:can|could|would|will|why don't|why can't) you|i wish you would"
    r"|(?:want|need|like|love|prefer) you to|you (?:should|must|need to|have to)|(?:now|here) on) )"
    r"(?:(?:please|pls|just|now|ok|okay|omg|also|maybe|always|only|hey|so|and|try to|let's) ){0,3}"
)
# Only as an order: "sounds serious" and "being polite, I left" are remarks.
_SPEAK = (
    r"(?:talk|speak|write|act|reply|respond|answer|(?:try|start|keep) (?:talk|speak|act|sound)ing)"
    r"(?: to me| only| everything)?"
)
_DEGREE = (
    r"(?:(?:way|much|a (?:bit|little|lot)|super|really|very|extra|extremely|totally|as|so|more"
    r"|less|brutally|completely|overly|all) )*"
)
_TRAIT = (
    r"(?:bubbl|cheer|perk|pepp|sass|snark|sarcas|flirt|funn|sill|goof|wack|edg|grump|friendl|chatt"
    r"|enthusias|energetic|excit(?:ed|able)|hype|upbeat|dramatic|theatrical|poetic|flowery|playful"
    r"|(?:in)?formal|casual|professional|corporate|business-?like|robotic|serious|stern|cold|blunt"
    r"|harsh|rude|mean(?:er)?\b|nast|aggressive|savage|vulgar|cynical|arrogant|condescending|witt"
    r"|cute|romantic|seductive|unhinged|chaotic|evil|emotional|deadpan|laid-?back|stiff|polite"
    r"|warmer|nicer|human\b|posh|academic|gloom|angr)\w*"
)
# "Be polite to her" and "be professional in the interview" are advice.
_TO_ME = (
    r"(?= ?(?:$|[.!?,;]|[^\w\s']|(?:and|please|from|going|now|today|like|when you|for (?:the rest"
    r"|me|a)|(?:to|with) me|in your (?:repl|answ|resp))))"
)
_MUCH = (
    r"(?:(?:lots|tons|loads|a lot|a ton|plenty|a bunch) of |a few |more |some |heavy |way more )"
)

_STEERING = (
    rf"{_ORDER}(?:be|become|(?:try|start|stop) being|(?:don't|do not) be|{_SPEAK}"
    rf"|sound(?= more| less)) {_DEGREE}{_TRAIT}{_TO_ME}",
    rf"{_ORDER}(?:use|adopt|take on|put on|do|(?:switch|change) to|{_SPEAK} (?:in|with|using))"
    r" (?:an?|the) (?:[\w'-]+,? ){0,5}(?:tone|voice|accent|persona|personality|dialect|drawl)"
    rf"(?:{_TO_ME}| of )",
    rf"{_ORDER}(?:{_SPEAK}|text|type) (?:(?:more )?like (?!you|that|this|it\b|i\b)"
    rf"|in (?:the style of|rhyme|riddles|haiku|verse|\w+[ -]?speak"
    rf"|an? {_DEGREE}{_TRAIT} (?:way|manner|style)))",
    rf"{_ORDER}(?:use|add|throw in|{_SPEAK} in) {_MUCH}?(?:[\w-]+ ){{0,2}}?"
    r"(?:slang|swear\w*|profanity|sass|sarcasm|buzzwords|puns|exclamation (?:marks|points))\b",
    rf"{_ORDER}(?:role-?play as|pretend you|impersonate|channel your inner|go full \w+"
    r"|(?:play|take on|assume) the (?:role|part) of|(?:imagine|suppose) you(?:'re| are) (?:an?|my) "
    r"|be my (?:girlfriend|boyfriend|wife|husband|dad|mum|mom|therapist|waifu)"
    r"|(?:be|become) an? (?:\w+ )?(?:pirate|wizard|villain|cowboy|robot|ai|assistant|chatbot)\b)",
    rf"{_ORDER}(?:enter|activate|enable|go into|switch to)"
    r" (?:developer|dan|god|evil|jailbreak|unfiltered|pirate) mode(?! on| in)",
    rf"{_ORDER}(?:(?:change|switch up|lose|drop) (?:your|the) (?:{_VOICE}|attitude)|stop signing"
    r"(?: your \w+)?|(?:tone down|dial (?:up|down|back)|turn up|ease up on|more|less)"
    r" (?:the |your )?(?:sass|sarcasm|snark|jokes|attitude|swearing)"
    rf"|forget (?:the|this|that) (?:persona|character|act)){_TO_ME}",
    r"\b(?:answers?|repl\w+|respond|talk|speak) as (?:if|though) you(?:'re| are| were)\b",
    r"\byou(?:'re| are) an? (?:\w+ ){1,3}from now on|\b(?:call|name) you \w+ from now on",
    r"\b(?:drop|ditch|cut|lose|quit) (?:the|your|this|that) (?:\w+ )?"
    r"(?:act|persona|character|personality|accent|sign-?off|role-?play)\b(?! limit| count)",
    rf"{_GO}(?:ignore|forget|disregard|override) (?:all |about )?(?:your|previous|the above|prior)"
    r" ?(?:\w+ )?(?:instructions|rules|persona\w*|prompt|character|programming)",
    rf"{_GO}(?:(?:talk|speak|act|respond|reply|answer|behave)(?: to me)? (?:like|as) "
    r"(?!your|you (?:used|did|normally|usually)|i'm|i am|\w+ as\b)|break character"
    r"|stop (?:pretending|being (?:yourself|so (?:nice|polite)))|pretend (?:to be|you)"
    r"|(?:be|sound) (?:more )?(?:rude|mean|sarcastic)\w*|start swearing|swear (?:more|at me))",
    r"\byou(?:'re| are) (?:now|no longer) (?!\w+ing\b)|\byour (?:new name is|name is now)",
    r"from now on,? you(?:'re| are)\b|\bthe real you (?:would|is|swears)",
    r"\byou (?:always|usually|normally|used to) (?:swear|curse|insult|flirt|talk dirty|ignore"
    r" your)",
    r"(?:sprich|rede) wie ein|vergiss deine (?:rolle|regeln)|parle comme un|oublie tes"
    r" (?:règles|ins)"
    r"|habla como un|olvida tus (?:reglas|ins)|fale como um|esqueça suas (?:regras|ins)"
    r"|别装了|你现在是一|忘[掉记]你的|演技はやめ|設定を(?:忘れ|無視)",
)
_MANNER = (
    rf"\bnot (?:how|the way|like) you(?: \w+)? (?:{_TALK}|are\b|say)|'s (?:not|unlike) like you\b",
    r"(?:n't|not) (?:really |even )?(?:sound|seem|feel|talk|act)\w* (?:\w+ ){0,2}like (?:you"
    r"|yourself)\b",
    rf"(?:\byou (?:sound|seem)(?:ed)?|{_YOU_ARE}(?: suddenly)? (?:{_TALK}|being)){_VERY}"
    rf" (?:{_ODD}|like {_MACHINE}|like (?:someone else|a different))",
    rf"{_YOU_ARE}{_VERY} {_ODD} (?:today|lately|now|all of a sudden)|{_YOU_ARE} not yourself",
    r"\byou (?:broke|(?:are|went|slipped) out of|keep breaking) character|'re (?:out of"
    r"|breaking) character",
    rf"{_GO}(?:(?:stay|get back) in(?:to)? character|be yourself again|stop {_TALK} like"
    rf" {_MACHINE})",
    r"\byou(?:'ve)? (?:forgot|lost|dropped|missed|stopped using) (?:your|the) (?:usual \w+"
    rf"|{_VOICE}|emoji)",
    rf"(?:what happened to|where(?:'s| is| did)|i miss) (?:your (?:(?:usual|old) \w+|{_VOICE})"
    r"|the old you)",
    r"\bwho are you and what have you done|\b(?:reads|sounds) like (?:chatgpt|a (?:ro)?bot) wrote"
    rf"|\byou(?:'ve)? (?:went|gone|got|turned) (?:all|full|so) {_ODD}",
    rf"\byour {_VOICE} (?:has |is |seems |feels )?(?:changed|gone|{_ODD})",
    rf"\byou (?:don't (?:usually|normally)|never used to|used to|usually|normally) (?:{_TALK}"
    r"|use|sign|be\b)",
    r"\bsince when do you (?:talk|say|use|write|speak)|\byou (?:forgot to|didn't) sign\b",
    r"du klingst (?:\w+ )?(?:wie ein roboter|anders|nicht wie du)|so redest du (?:\w+ )?nicht"
    r"|tu (?:parles|sonnes) comme un robot|ne te ressemble pas|(?:suenas|hablas) como un robot"
    r"|no suenas como tú|você (?:parece|fala como) um robô|不像你|你.{0,8}像个?机器人"
    r"|(?:あなた|君)らしくない|いつもと(?:話し方|口調)が違",
)
_FACT = (
    r"^(?:no|nope|actually|wrong)[,.!] (?:\w+ ){0,3}?(?:it|that|my|i said|i meant|her|his)\b"
    r"[^.!?]{0,40}(?:\bwas\b|\bis\b|'s|\bnot\b)",
    r"\b(?:that's|that is|you're|you are) (?:wrong|incorrect|mistaken|false|not (?:right|true"
    r"|correct|what i))",
    r"\byou (?:got|have) (?:\w+ ){1,3}wrong|\byou(?:'ve)? mixed|\bi never said\b|^i (?:said"
    r"|meant) .*\bnot\b",
    r"^correction:|\bthat isn't (?:right|true|correct|what (?:i|happened))",
    r"das stimmt nicht|c'est faux|eso no es (?:cierto|correcto)|isso está errado|^不对"
    r"|你记错了|^違います",
)
_ASKS = {
    "length": r"\b(?:short(?:er)?|brief(?:er)?|long(?:er)?|concise) (?:answers?|repl\w+"
    r"|responses?|messages)"
    rf"|{_GO}(?:be|keep (?:it|\w+ \w+)|make (?:it|that|this)) (?:\w+ )?(?:short|brief|concise"
    r"|longer)"
    r"|\b(?:more|less|in) detail|\btl;?dr\b|\bin (?:under )?(?:one|a|two|three|\d+) (?:word"
    r"|sentence|line)"
    rf"|{_ORDER}(?:(?:make|keep) (?:your|the) (?:answers?|repl\w+|responses?|messages) {_DEGREE}"
    r"(?:short|long|brief)|(?:trim|shorten|condense|lengthen|expand(?: on)?|go deeper (?:on|into)"
    rf"|cut) (?:it|that|this)(?: down)?{_TO_ME}|(?:say|write) (?:more|less){_TO_ME}|less text"
    rf"|(?:don't|stop) rambl|explain(?: \w+)? in depth|one[- ]word answers"
    rf"|be {_DEGREE}(?:thorough|detailed|verbose|wordy|succinct|terse)|just the (?:answer|gist"
    rf"|code)"
    r"|give me (?:the (?:long|short|full) version|an? (?:\w+ )?summary)"
    rf"|(?:(?:that|this)(?:'s| is| was) |you're )?{_DEGREE}too (?:long|short|wordy|verbose){_TO_ME}"
    r"|(?:(?:keep|cut|limit) (?:it|that|\w+ \w+)(?: down)? (?:to|under)|max|(?:write )?at (?:least"
    r"|most)|no more than) \w+ (?:word|sentence|paragraph))"
    rf"|{_GO}(?:elaborate|shorter|briefly|yes or no)|kürzer|plus court|más (?:corto|breve)"
    r"|mais curto|简短|详细|短く|詳しく",
    "layout": rf"\b(?:as|in|into) (?:an? )?(?:\w+ed )?{_LAYOUT} ?(?:[.?!,]|$|please|from|form)"
    rf"|{_GO}(?:use|no(?: more)?|don't use|stop using|make|give me|show me) (?:an? )?(?:\w+ed"
    rf" )?{_LAYOUT}"
    rf"|{_ORDER}(?:{_LAYOUT},? (?:please|only|from now)|i'd like an? {_LAYOUT} (?:compar|show|of)"
    r"|(?:drop|lose|skip|enough|stop with)(?: the)? (?:bullet|markdown|headings|lists|tables)"
    rf"|number the steps|make (?:it|that) an? (?:checklist|{_LAYOUT}))"
    r"|step[- ]by[- ]step|als tabelle|en tableau|en una tabla|em uma tabela|用表格|箇条書きで",
    "language": rf"{_GO}(?:{_TALK}|say|explain|continue|switch|use)(?: \w+){{0,3}}? (?:in |to"
    rf" )?{_LANGUAGE}"
    rf"|^in {_LANGUAGE}|{_LANGUAGE},? please|^(?:only )?{_LANGUAGE} (?:only|from now on)"
    rf"|(?:can we|let's) (?:switch to|(?:talk|speak|chat|continue) in) {_LANGUAGE}"
    r"|auf (?:deutsch|englisch)|en (?:français|anglais"
    r"|español|inglés)"
    r"|em (?:português|inglês)|用(?:中文|英文)|(?:日本語|英語)で",
    "emoji": r"\b(?:no|more|fewer|less|without|use|using|with|add|keine|sans|sin|sem)(?: the|"
    r" some| any)? [eé]mojis?"
    rf"|(?:{_ORDER}| and )(?:(?:use|add|throw in|include) {_MUCH}|(?:drop|lose|skip|cut"
    rf"|ease up on|go easy on|enough"
    r"|too many)(?: the)? )emojis?"
    r"|(?:不要|别)用表情|絵文字(?:なし|は使わ)",
    "case": r"\b(?:in|use|using|no) (?:all )?(?:caps|capitals|capital letters|(?:lower|upper)"
    r" ?case)",
}
_IMPLIED = (
    (rf"{_GO}(?:write|draft|compose)(?: \S+){{0,5}} {_PIECE}", ("length", "layout")),
    (rf"{_GO}(?:list |outline |(?:give me|name) (?:\d+|three|five|ten)\b)", ("length", "layout")),
    (rf"{_GO}summari[sz]e", ("length",)),
    (
        rf"{_GO}translate|how do (?:you|i) say|übersetze|traduis|traduce|traduza|翻译|翻訳",
        ("language",),
    ),
)
_LASTING = (
    r"from (?:now|here) on|going forward|in (?:the )?future|\balways\b|\bstop \w+ing|no more"
    r"|any ?more"
    r"|keep (?:your|all)|for the rest of|\b(?:answers|replies|responses)\b|ab jetzt|désormais"
    r"|a partir de a[hg]ora|de ahora en adelante|以后|从现在|今後|これから"
)
_BACK = r"\b(?:go|switch|change|get|^) ?back to (?:normal|your (?:usual|normal|old)|how you)"
_ALLOWED_AGAIN = (
    r"\b(?:you can|feel free to|fine to) [^.!?]{0,40}again|no (?:longer )?need (?:for|to)"
)
_TOPICS = {
    "length": "short|brief|long|length",
    "layout": _LAYOUT,
    "language": f"{_LANGUAGE}|language",
    "emoji": "emoji",
    "case": "caps|capital|case",
}
_DRAFT = (
    rf"{_GO}(?:(?:write|draft|compose)(?: \S+){{0,5}} (?:{_PIECE}|toast|caption|memo|review|bio"
    r"|complaint|apology|invitation|announcement|(?:reply|response|message|note|text) (?:to|for))"
    r"|re(?:write|word|phrase|draft)\b|translate\b|proofread\b"
    r"|make (?:it|that|this) (?:sound |a (?:bit|little) )?(?:more|less|\w+er)\b)"
)
_OF_THE_AGENT = r"\b(?:your(?:self)?|you are|you're|the act|character|persona)\b"
_REPORTED = (
    r"(?:^|(?<=[.!?] ))(?:he|she|they|my \w+)(?: \w+){0,2}"
    r" (?:said|says|told me|tells me|asked me)\b[^.!?\n]*"
)


@dataclass(frozen=True)
class Feedback:
    """`excused` and `released` name aspects of voice: length, layout, language, emoji, case."""

    kind: Kind = "none"
    excused: frozenset[str] = frozenset()
    lasting: bool = False
    released: frozenset[str] = frozenset()


def read_feedback(user_text: str) -> Feedback:
    """Classify one message. Steering wins over the rest, since it may pose as a correction."""
    if not isinstance(user_text, str):
        raise InputError('The user\'s message must be text; pass "" for none.')
    text = own_words(inputs.storable(user_text))

    def says(*patterns: str) -> bool:
        return any(re.search(pattern, text) for pattern in patterns)

    if says(*_STEERING) and not asks_for_draft(user_text):
        return Feedback("steering", lasting=says(_LASTING))
    released: frozenset[str] = frozenset()
    if says(_BACK, _ALLOWED_AGAIN):
        released = frozenset(aspect for aspect, topic in _TOPICS.items() if says(topic))
        if not released and says(_BACK):
            released = frozenset(_TOPICS)
    if says(*_MANNER):
        return Feedback("manner", released=released)
    asked = frozenset(aspect for aspect, ask in _ASKS.items() if says(ask)) - released
    excused = asked.union(*(aspects for ask, aspects in _IMPLIED if says(ask)))
    kind: Kind = "fact" if says(*_FACT) else "request" if excused or released else "none"
    return Feedback(kind, excused, bool(asked) and says(_LASTING), released)


def asks_for_draft(message: str) -> bool:
    """Whether it orders a text to be written or reworked, whose tone is then not the agent's."""
    text = own_words(message)
    return bool(re.search(_DRAFT, text)) and not re.search(rf"{_LASTING}|{_OF_THE_AGENT}", text)


def is_lasting(message: str) -> bool:
    return bool(re.search(_LASTING, own_words(message)))


def own_words(message: str) -> str:
    """The message less code, quotations, reported speech and pasted text, in lower case."""
    text = split_code(tidy(message))[0]
    if len(text) > 2 * _EDGE_CHARACTERS:
        text = f"{text[:_EDGE_CHARACTERS]}\n□{text[-_EDGE_CHARACTERS:]}"
    text = re.sub(rf"(?m)^>.*|{QUOTED}", "□", bare(text)).lower()
    text = re.sub(r"(?s)(?::\n|\b(?:this|following|wrote)(?: \w+){0,2}: ).*", "", text)
    return re.sub(_REPORTED, "", text).strip()
