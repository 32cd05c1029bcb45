"""Tell what the user wrote from what they pasted, and from what a scheduler sent."""

import re

from ipse.memory.cognition.normal_form import straighten
from ipse.text.hosts import origin

_HEAD_CHARS = 16_000
_TAIL_CHARS = 4_000
_DOCUMENT_CHARS = 2_000

_BLOCK = re.compile(
    r"(```|~~~|\"\"\").*?(?:\1|\Z)|<([a-z][\w-]{0,30})(?: [^<>]{0,200})?>.*?(?:</\2>|\Z)"
    r"|\"[^\"]{120,}+\"|“[^“”]{120,}+”",
    re.DOTALL,
)
_TASK = (
    r"translat\w+|re-?write|rephrase|reword|paraphrase|proof-?read|summari[sz]e|summary|tl;?dr"
    r"|polish|edit|correct|fix|improve|shorten|review|critique|analy[sz]e|classify|check|grammar"
    r"|(?:reply|respond) to|(?:make|read|look at|explain|think of|about) (?:this|these)|feedback"
    r"|how (?:do|would) (?:you|i) say|the following|wrote|writes|said|says|sent(?: me)?|texted"
    r"|(?:this|here(?:'s| is)(?: \w+){0,3}|my|an?) (?:e-?mail|message|text|letter|article"
    r"|post|draft"
    r"|essay|poem|story|bio|log|output|error|transcript|note|paragraph|sentence|document|lyrics)"
    r"|tool (?:output|result)|tradu[czi]\w+|übersetze?|переведи\w*|resum[ea]|corrige"
)
_LEAD_IN = re.compile(
    rf"(?:\b(?:{_TASK})\b|翻译|总结|润色|翻訳|要約|번역|요약)[^:：\n.!]{{0,80}}(?:：|:(?=\s))"
    r"|\b(?:translate|re-?write|rephrase|proof-?read|summari[sz]e|edit|review)"
    r" (?:this|these|the|my)\b[^\n]{0,80}(?=\n)"
    r"|(?:^|can you |please )(?:translate|rephrase|proofread)\b(?=[^:\n]{0,30}? (?:i|my)\b)"
    r"|\bhow (?:do|would) (?:you|i) say\b",
    re.IGNORECASE,
)
_LETTER = re.compile(
    r"^(?:(?:from|to|subject):[^\n]*\n(?:from|to|cc|subject|date|sent):|subject: "
    r"|dear [^\n]{1,40},$"
    r"|-{2,10} ?(?:forwarded|original) message|begin forwarded|on [^\n]{5,80} wrote:$|---+$"
    r"|(?:hi|hello) [^\n]{1,30},\n(?=(?s:.){1,3000}?\n(?:\w+ regards|regards|sincerely|best),))",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_PROSE = re.compile(
    r"^(?:\s*+(?:>|\$ |//|/\*|#|[{}|]|\[[\"{\d]|\d{4}-\d\d-\d\d[ T]\d|\d\d:\d\d:\d\d|Traceback"
    r"|File \"|\[?(?:INFO|DEBUG|WARN|WARNING|ERROR|FATAL)\b|\w+(?:Error|Exception):|\"\w+\":"
    r"|(?i:user|assistant|human|ai|customer|agent):|(?:def|class|function) \w+[(:]|import [\w.]+$"
    r"|from [\w.]+ import|(?:const|let|var) \w+ =|[\w.]+ ?= ?\S|[\w.]+\(|SELECT )|\t| {4})"
    r"|[{};]$"
)
_NARRATES = re.compile(
    r"(?:i (?:need|want|have|am trying) to (?:fix|improve|check)|my (?:doctor|gp|therapist) sa)"
    r"(?:(?!this|these|following).)*",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(?:i|my|me|you|this)\b|\?|[^\x00-\u024f\u2000-\u206f]", re.IGNORECASE)
_BACK_TO_US = re.compile(
    r"(?:btw|by the way|anyway|also|from now on|what do you think|what should i|how (?:do|should) i"
    r"|thoughts)\b",
    re.IGNORECASE,
)


def own_words(text: str) -> str:
    return "\n".join(own_passages(text))


def own_passages(text: str) -> list[str]:
    """The lines that are the user's own, each an exact part of `text`.

    Of a huge message only the first _HEAD_CHARS and the last _TAIL_CHARS are read.
    """
    if origin(text) != "person":
        return []
    if len(text) > _HEAD_CHARS + _TAIL_CHARS:
        text = f"{text[:_HEAD_CHARS]}\n{text[-_TAIL_CHARS:].partition(chr(10))[2]}"
    text = _without_handed_over(_BLOCK.sub("\n", text))
    lines = [line.strip() for line in text.splitlines() if not _NOT_PROSE.search(line)]
    if len(text) > _DOCUMENT_CHARS:
        lines = [line for line in lines if _PERSONAL.search(line)]
    return [line for line in lines if line]


def _without_handed_over(text: str) -> str:
    """Drop what follows "translate this:" or a letter's heading, up to a closing aside."""
    straight = straighten(text).replace("\r", "\n") if "\r\n" not in text else straighten(text)
    lead_in, letter = _LEAD_IN.search(straight), _LETTER.search(straight)
    if lead_in and _NARRATES.fullmatch(straight[: lead_in.end()][-200:].rpartition("\n")[2]):
        # "I need to fix my sleep: ..." goes on in the user's own voice, if on the same line.
        lead_in = lead_in if straight[lead_in.end() :].lstrip(" ").startswith("\n") else None
    cuts = ([lead_in.end()] if lead_in else []) + ([letter.start()] if letter else [])
    if not cuts:
        return text
    cut = min(cuts)
    _, gap, last = text[cut:].rstrip().rpartition("\n")
    return f"{text[:cut]}\n{last}" if gap and _BACK_TO_US.match(last) else text[:cut]
