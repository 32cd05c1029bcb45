import asyncio
import json

import pytest
from support import notes_in, on_disk, user

from ipse import AsyncSoul, ModelError

ASKED = "Where do I live?"
WAYS = {
    "say": lambda soul: soul.conversation().say(ASKED),
    "stream": lambda soul: "".join(soul.conversation().stream(ASKED)),
    "async": lambda soul: asyncio.run(AsyncSoul(soul).conversation().say(ASKED)),
}
every_way = pytest.mark.parametrize("ask", WAYS.values(), ids=WAYS)


def replies(soul):
    return [row[0] for row in soul._agent.db.all("SELECT reply_text FROM turns ORDER BY id")]


@every_way
def test_notes_are_cut_from_a_reply_and_one_that_is_only_notes_is_asked_again(soul, upstream, ask):
    soul.remember("I live in Cork.")
    upstream.replies = [lambda request: f"{notes_in(request)}\n\nIn Cork.", notes_in, "Cork, yes."]
    assert [ask(soul), ask(soul)] == replies(soul) == ["In Cork.", "Cork, yes."]
    upstream.replies = [notes_in, notes_in]
    assert ask(soul) == "…"
    assert len(upstream.requests) == 5


@every_way
def test_reasoning_is_neither_shown_nor_kept(soul, upstream, home, ask):
    upstream.replies = ["<think>Zanzibar? Great question!</think>\n\nIn Cork.", "<think>Hm, so"]
    assert ask(soul) == "In Cork."
    with pytest.raises(ModelError, match="gave no reply"):
        ask(soul)
    assert b"zanzibar" not in on_disk(home)


def test_reasoning_with_only_a_closing_tag(soul, upstream):
    upstream.replies = ["Let me see. Great question.\n</think>\n\nIn Cork."] * 2
    assert soul.conversation().say(ASKED) == "In Cork."
    chat = soul.conversation()
    assert "".join(chat.stream(ASKED)) == "In Cork."
    assert chat.reading.violations == []
    upstream.replies = ["No thought here."] * 2
    assert [len(list(chat.stream(ASKED))) > 1 for _ in range(2)] == [False, True]


def test_a_callers_own_reply_is_cleaned_for_showing_and_for_keeping(soul):
    soul.remember("I live in Cork.")
    sent = soul.conversation(id="c").prepare([user(ASKED)])
    reply = f"<think>Hm.</think>In Cork.\n{notes_in({'messages': sent})}"
    chat = soul.conversation(id="c")
    assert chat.clean(reply).strip() == "In Cork."
    assert chat.observe(ASKED, reply).action == "severe_rebase"
    assert replies(soul) == [chat.clean(reply)]


def test_a_reply_that_ends_in_an_error_is_not_taken_for_whole(soul, upstream):
    cut = {"choices": [{"message": {"content": "In Co"}, "finish_reason": "error"}]}
    upstream.raw = ("application/json", json.dumps(cut).encode())
    with pytest.raises(ModelError, match="failed while replying"):
        soul.conversation().say(ASKED)
    assert replies(soul) == []
