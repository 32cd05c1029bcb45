"""The blocks that ipse adds to a request, and keeping anyone else's text from posing as one."""

import re

GAP = "\n\n"
# Not tags, because a small model that is shown one wraps its replies in tags of its own.
NOTES_OPEN, NOTES_CLOSE = "[ipse: private]", "[ipse: end]"
# Stored turns and clients' histories may hold notes in the second form.
_NOTES_FORMS = ((NOTES_OPEN, NOTES_CLOSE), ("<ipse-notes>", "</ipse-notes>"))
_FORMS = (*_NOTES_FORMS, ("<ipse-summary>", "</ipse-summary>"))

_MARKER_START = re.compile(
    r"<(?=\s{0,8}/?\s{0,8}ipse-(?:notes|summary))|\[(?=\s{0,8}ipse\s{0,8}:)", re.IGNORECASE
)
_ESCAPES = {"<": "&lt;", "[": "&#91;"}
_SUMMARY = re.compile(r"\A<ipse-summary>\n.*?\n</ipse-summary>", re.DOTALL)
_HOOK = re.compile(r"<ipse-hook>\n.{0,20000}?\n</ipse-hook>", re.DOTALL)


def escape(text: str) -> str:
    return _MARKER_START.sub(lambda sign: _ESCAPES[sign[0]], text)


# The markers as a model may copy them, from a block or from text that `escape` has made plain.
OPENERS = tuple(each for opener, _ in _FORMS for each in (opener, escape(opener)))
CLOSERS = tuple(each for _, closer in _FORMS for each in (closer, escape(closer)))


def is_plain(text: str) -> bool:
    """A quick test that the text holds no block, and nothing to escape."""
    return "<" not in text and "[" not in text


def notes_block(text: str) -> str:
    return f"{NOTES_OPEN}\n{escape(text)}\n{NOTES_CLOSE}" if text else ""


def summary_block(text: str) -> str:
    """No word of ours is in it, so that it cannot pull a reply into our language."""
    return f"<ipse-summary>\n{escape(text)}\n</ipse-summary>" if text else ""


def split_summary(text: str) -> tuple[str, str]:
    """What looks like an opening summary, and the text after it."""
    found = _SUMMARY.match(text)
    return (found[0], text[found.end() :].removeprefix(GAP)) if found else ("", text)


def without_hooks(text: str) -> str:
    """Take out what ipse's own hooks gave a client, since the request gets it afresh."""
    return _HOOK.sub("", text, count=20) if text.count("<ipse-hook>") <= 20 else text


def split_notes(text: str) -> tuple[str, str]:
    """The text before what looks like a closing block of notes, and that block."""
    for opener, closer in _NOTES_FORMS:
        if text.endswith(f"\n{closer}") and (start := text.rfind(f"{opener}\n")) >= 0:
            return text[:start].removesuffix(GAP), text[start:]
    return text, ""


def has_marker(text: str) -> bool:
    return any(marker in text for marker in (*OPENERS, *CLOSERS))


def is_echo(said: str, reply: str) -> bool:
    """Whether a reply shows one of ipse's blocks, and not because the user spoke of one."""
    return has_marker(reply) and not has_marker(said)
