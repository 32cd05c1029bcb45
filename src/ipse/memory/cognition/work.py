"""Name the kind of work that a message asks for."""

import re

_KINDS = {
    "translation": r"translat\w+|how (?:do|would) (?:you|i) say|tradu[czi]\w+|übersetz\w+",
    "debugging": r"debug\w*|traceback|stack trace|segfault|bug|exception|\w+error"
    r"|(?:fix|why)\b.{0,40}\b(?:code|test|script|function|build|crash\w*|error|query)",
    "code review": r"review\b.{0,30}\b(?:code|pr|pull request|diff|patch)",
    "testing": r"unit tests?|test (?:cases?|suite)|tests|pytest|mock\w*|coverage",
    "version control": r"git|commits?|rebase|squash",
    "summarising": r"summari[sz]e|summary|tldr|gist|key points|(?:cut|boil) \w+ down",
    "editing": r"proof ?read|re ?write|rephrase|reword|grammar|make (?:this|it) sound",
    "data analysis": r"spreadsheet|excel|csv|dataset|regression|pivot table|chart|p value",
    "programming": r"python|javascript|typescript|sql|regex|refactor|function|script|api|code",
    "returns and refunds": r"refund\w*|returns?|exchange it",
    "orders and delivery": r"my order|parcels?|deliver\w+|shipp\w+|courier",
    "billing": r"bill(?:s|ed|ing)?|invoices?|charged?|payments?|renewal|subscription",
    "account help": r"log ?in|sign in|password|my account|verification",
    "troubleshooting": r"will not (?:open|start|load|turn on|connect)|not working|firmware|reset"
    r"|(?:it|light|app) keeps? \w+ing",
    "meal planning": r"meal|meals|recipes?|cook|dinner|lunch|grocery|bake|roast",
    "travel planning": r"itinerary|trip|flights?|hotels?|vacation",
    "fitness coaching": r"workout|(?<!breathing )exercises?|training plan|marathon",
    "wellbeing": r"to sleep|breathing|meditat\w+|overthink\w*|relax|calm down",
    "career advice": r"resume|cv|cover letter|interview|career",
    "budgeting": r"budget|invest\w*|taxes|savings|mortgage",
    "scheduling": r"schedule|calendar|remind me to|agenda",
    "creative writing": r"poem|story|lyrics|haiku|limerick|my novel",
    "writing": r"(?:write|draft)\b.{0,30}\b(?:email|letter|newsletter|post|essay|message|note"
    r"|report|speech|update)",
    "maths": r"equation|integral|derivative|algebra|probability|calculate",
    "brainstorming": r"brainstorm|ideas",
    "recommendations": r"recommend|suggest|any good",
}
_PATTERNS = {kind: re.compile(rf"\b(?:{pattern})\b") for kind, pattern in _KINDS.items()}


def kind_of_work(requests: str) -> str | None:
    """`requests` is the plain spelling of what was asked."""
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(requests)), None)
