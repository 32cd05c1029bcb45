"""Sentences of edited prose, of chat and of other scripts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipse.text.sentences import sentences, spans


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee paid 3.5 pounds, e.g. for ipse.db.|It runs on Node.JS in the U.S. today.",
        "i said no.|stop asking me.|my dog is max.|dr. lee saw him",
        "got the job!!|i start monday!!!|what now??|idk",
        "sad :( my cat died.|i cried.|anyway :) bye",
        "No.|I won't.|Never say no.|Be kind.",
        "It takes approx. 5 days, max. 3 tries.|Then stop.",
        "1. Dig the bed.|2. Water it.",
        "*smiles.*|Hello.|**No.**|Bye.",
        'He said "Go. Now."|She left.|"Really?" she asked.',
        'Never say "Great question." "Happy to help." or `a. B` again.',
        "यह है।|هل أنت بخير؟|Привет.|Как дела?",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(marked):
    assert sentences(marked.replace("|", " ")) == marked.split("|")


def test_chinese_and_japanese_need_no_space():
    assert sentences("我下周去看牙医。你呢？「はい！」と言った。") == [
        "我下周去看牙医。",
        "你呢？",
        "「はい！」と言った。",
    ]


def test_a_line_break_ends_a_sentence():
    assert sentences("i keep bees\r\n\n- two hives\n- no honey") == [
        "i keep bees",
        "- two hives",
        "- no honey",
    ]


def test_quoted_speech_can_be_divided():
    said = '"Go. Now," he said. "Why?" she asked.'
    assert sentences(said, in_quotes=True) == ['"Go.', 'Now," he said.', '"Why?" she asked.']


@pytest.mark.parametrize("sentence", ["The tide came in again. ", "潮水又来了。"])
def test_a_long_line_is_cut_only_between_sentences(sentence):
    assert sentences(sentence * 1_000) == [sentence.strip()] * 1_000


PIECES = [". ", "!", "。", '"', "(", ")", "*", "\n", " ", "1. ", "me", "Dr", "字", "😀", "\ufffd"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join),
    st.integers(1, 40),
)
def test_sentences_are_in_order_and_lose_only_white_space(text, longest):
    done = 0
    for start, end in spans(text, longest):
        assert done <= start < end <= start + longest
        assert not text[done:start].strip()
        assert text[start:end] == text[start:end].strip()
        done = end
    assert not text[done:].strip()
