"""ipse's blocks are known again in a client's history, and no other text can pose as one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ipse.context import markup

pytestmark = pytest.mark.sqlite_only

pieces = st.sampled_from([*markup.OPENERS, *markup.CLOSERS, "[", "<", " IPSE :", "\n", "a"])
texts = st.lists(pieces, max_size=8).map("".join)


@given(texts)
def test_escaped_text_holds_no_block_and_is_not_escaped_twice(text):
    plain = markup.escape(text)
    assert markup.split_notes(plain) == (plain, "")
    assert markup.split_summary(plain) == ("", plain)
    assert markup.escape(plain) == plain
    assert plain == text or not markup.is_plain(text)


@given(texts, texts.filter(bool))
def test_a_block_is_split_from_any_message_whatever_it_quotes(said, quoted):
    block = markup.notes_block(quoted)
    assert markup.split_notes(said + markup.GAP + block) == (said, block)


def test_notes_in_tags_are_still_split_off():
    block = "<ipse-notes>\nBe brief.\n</ipse-notes>"
    assert markup.split_notes(f"Hi\n\n{block}") == ("Hi", block)
