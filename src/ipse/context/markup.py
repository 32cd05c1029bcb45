"""The blocks that ipse adds to a request, and keeping anyone else's text from posing as one."""

import re

_TAG_START = re.compile(r"<(?=\s{0,8}/?\s{0,8}ipse-(?:notes|summary))", re.IGNORECASE)
_NOTES_OPEN, _NOTES_CLOSE = "<ipse-notes>\n", "\n</ipse-notes>"
_SUMMARY = re.compile(r"\A<ipse-summary>\n.*?\n</ipse-summary>", re.DOTALL)
_HOOK = re.compile(r"<ipse-hook>\n.{0,20000}?\n</ipse-hook>", re.DOTALL)
GAP = "\n\n"
# The markers as a model may copy them, from a block or from text that `escape` has made plain.
OPENERS = tuple(f"{sign}ipse-{kind}>" for sign in ("<", "&lt;") for kind in ("notes", "summary"))
CLOSERS = tuple(f"{sign}/ipse-{kind}>" for sign in ("<", "&lt;") for kind in ("notes", "summary"))


def escape(text: str) -> str:
    return _TAG_START.sub("&lt;", text)


def notes_block(text: str) -> str:
    return f"{_NOTES_OPEN}{escape(text)}{_NOTES_CLOSE}" if text else ""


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
    start = text.rfind(_NOTES_OPEN)
    if start < 0 or not text.endswith(_NOTES_CLOSE):
        return text, ""
    return text[:start].removesuffix(GAP), text[start:]


def has_marker(text: str) -> bool:
    return any(marker in text for marker in (*OPENERS, *CLOSERS))


def is_echo(said: str, reply: str) -> bool:
    """Whether a reply shows one of ipse's blocks, and not because the user spoke of one."""
    return has_marker(reply) and not has_marker(said)
