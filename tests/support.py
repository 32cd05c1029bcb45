"""A persona and a few readers that many tests share."""

import json
from contextlib import closing
from pathlib import Path

from ipse.context import markup
from ipse.store import migrations
from ipse.store.database import Database
from ipse.store.homes import locate
from ipse.wire.content import text_of

NOTES_OPEN, NOTES_CLOSE = "[ipse: private]", "[ipse: end]"

MIRA = """\
# Mira

You are Mira, the keeper of a small lighthouse.

## Voice

Calm and plain. Never say "Great question".

## Rules

- Never send email unasked.
- Never leave the lamp unlit.
"""


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def flat(messages):
    """Everything in a request, to search."""
    return json.dumps(messages, ensure_ascii=False)


def notes_in(request):
    """The block of notes beside the newest message of a request's body."""
    last = request["input"] if "input" in request else request["messages"]
    notes = markup.split_notes(last if isinstance(last, str) else text_of(last[-1]))[1]
    assert notes
    return notes


def asked(soul, question, **who):
    """The newest message of a fresh conversation, with whatever was set beside it."""
    return soul.conversation(**who).prepare([user(question)])[-1]["content"]


def on_disk(home):
    """The bytes of a home's files, in lower case; for PostgreSQL, those of all its rows."""
    if isinstance(home, Path):
        return b"".join(path.read_bytes() for path in home.iterdir() if path.is_file()).lower()
    with closing(Database(locate(home))) as db:
        rows = [row for name in migrations.tables() for row in db.all(f"SELECT * FROM {name}")]
    values = (value for row in rows for value in row)
    return b" ".join(v if isinstance(v, bytes) else str(v).encode() for v in values).lower()


def texts(memories):
    return [memory.text for memory in memories]
