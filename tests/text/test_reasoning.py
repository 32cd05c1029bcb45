"""Reasoning is taken out of a reply, whole or streamed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipse.text.reasoning import ReasoningFilter, without_reasoning


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("<think>Advice!</think>Water at dusk.", "Water at dusk."),
        ("\n<THINKING>\nA `tick\n</THINKING>\n\nYes.", "Yes."),
        ("<think></think> <thought>more</thought>Yes.", "Yes."),
        ("[THINK]Hm.[/THINK]Yes.", "Yes."),
        ("They want advice.\n</think>\n\nWater at dusk.", "Water at dusk."),
        ("they want advice</think>Water at dusk.", "Water at dusk."),
        ("</think>\nYes.", "Yes."),
        ("<think>It was cut off while", ""),
        ("One moment.\n<think>Which bed?</think>\nThe roses.", "One moment.\nThe roses."),
        ("Well.<think>Hm.</think> Yes.", "Well. Yes."),
        ("<think>Hm.</think>Close it with `</think>`.", "Close it with `</think>`."),
    ],
)
def test_reasoning_is_removed(text, reply):
    assert without_reasoning(text) == reply


@pytest.mark.parametrize(
    "text",
    [
        "  Plain words, with 1 < 2 and a [link].\n",
        "Qwen writes `<think>` first, and `</think>` after.",
        "Strip the </think> tag.",
        "It looks like <think>its thoughts</think> in the log.",
        'Split on "</think>" and keep the rest.',
        "Like this:\n```\n<think>\nHm.\n</think>\n```\nSee?",
        "````md\n```\n<think>Hm.</think>\n```\n````",
        "There are two.\n<think> opens the block, and it is the first.",
        "It ends in <thi",
    ],
)
def test_a_mention_stays(text):
    assert without_reasoning(text) == text


PIECES = ["<think>", "</think>", "<Thinking>", "</thinking>", "<", "`", "```", "~", "\n", " ", "a."]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.integers(1, 9), st.booleans())
def test_a_stream_gives_the_same_reply_however_it_is_cut(pieces, size, hold):
    text, stream = "".join(pieces), ReasoningFilter(hold=hold)
    shown = "".join(stream.feed(text[n : n + size]) for n in range(0, len(text), size))
    shown += stream.end()
    assert stream.reply == without_reasoning(text)
    assert shown.endswith(stream.reply)
    assert shown == stream.reply or (stream.unopened and not hold)


def test_words_are_passed_on_as_they_come():
    stream = ReasoningFilter()
    parts = ["<thi", "nk>Hm.</think>\n", "Water", " at dusk."]
    assert [stream.feed(part) for part in parts] == ["", "", "Water", " at dusk."]
