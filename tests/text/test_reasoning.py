"""Reasoning is taken out of a reply, whole or streamed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipse.text.reasoning import ReasoningFilter, without_asides, without_reasoning


def streamed(text, size=1, *, hold=False):
    stream = ReasoningFilter(hold=hold)
    shown = "".join(stream.feed(text[n : n + size]) for n in range(0, len(text), size))
    return shown + stream.end(), stream


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("<think>Advice!</think>Water at dusk.", "Water at dusk."),
        ("\n<think>\nA `tick\n</think>\n\nYes.", "Yes."),
        ("<think></think> <think>more</think>Yes.", "Yes."),
        ("[THINK]Hm.[/THINK]Yes.", "Yes."),
        ("<seed:think>hm</seed:think>yes", "yes"),
        ("◁think▷Hm.◁/think▷Yes.", "Yes."),
        ("<think>It was cut off while", ""),
        ("<think>Hm.</think>Close it with `</think>`.", "Close it with `</think>`."),
        ("<think>Hm.</think>A.\n</think>\n\nB.", "A.\n</think>\n\nB."),
        ("<think> they want advice.</think> Yes.", "Yes."),
        ("They want advice.\n</think>\n\nWater at dusk.", "Water at dusk."),
        ("so it is 4\n</think>\n\nfour, i think", "four, i think"),
        ("they want advice</think>Water at dusk.", "Water at dusk."),
        ("They want advice. </think> Water at dusk.", "Water at dusk."),
        ('I will say "Four"</think>Four.', "Four."),
        ("I will use ```python fences.\n</think>\n\nFour.", "Four."),
        ("A draft.\n```\nx = 1\n```\n</think>\n\nDone.", "Done."),
        ("他们想要建议。</think>黄昏浇水。", "黄昏浇水。"),
        ("</think>\nYes.", "Yes."),
    ],
)
def test_reasoning_is_removed(text, reply):
    assert without_reasoning(text) == streamed(text, hold=True)[0] == reply


@pytest.mark.parametrize(
    "text",
    [
        "  Plain words, with 1 < 2 and a [link].\n",
        "Qwen writes `<think>` first, and `</think>` after.",
        "Strip the </think> tag.",
        "It looks like <think>its thoughts</think> in the log.",
        'Split on "</think>" and keep the rest.',
        "Like this:\n```\nHm.\n</think>\n\nYes.\n```\nSee?",
        "````md\n```\n<think>Hm.</think>\n```\n````",
        "There are two.\n<think> opens the block, and it is the first.",
        "There are two.\n</think> closes the block.",
        "It ends in <thi",
        '{"template": "x<think>y</think>z"}',
        '{"sample": "A 5\\" nail.</think>Yes."}',
        "<result>\n  <reasoning>Two and two.</reasoning>\n  <answer>4</answer>\n</result>",
        "<reasoning>Two and two.</reasoning>\n<answer>4</answer>",
        "<thinking>Two and two.</thinking>\n<answer>4</answer>",
        "Models write <b><think></b> first and <b></think></b> after.",
        "The last is <b></think></b>.",
        'She smiles. <thought>He suspects nothing.</thought> "Tea?"',
        "<think> is the tag that R1 opens with.",
        "<think> and </think> are its tags.",
        "</think>",
        "The tags are:\n<think>\n</think>\nThat is all.",
        "It ends with this tag:\n</think>\nand then answers.",
        "It ends with this tag:\n\n</think>\n\nThen it answers.",
        "It ends with\n</think>\nThen it answers.",
        "Use the tag(s):</think> closes it.",
        "One moment.\n<think>Which bed?</think>\nThe roses.",
    ],
)
def test_any_other_reply_is_untouched(text):
    shown, stream = streamed(text)
    assert without_reasoning(text) == shown == text
    assert not stream.unopened


def test_what_is_marked_as_thought_is_not_judged():
    text = "Hm.</think><Thinking>Wow!</Thinking>Tea? <thought>Fool!</thought>Do.<reasoning>So"
    assert without_asides(text).split() == ["Tea?", "Do."]


PIECES = [
    "<think>",
    "</think>",
    "[THINK]",
    "<",
    "`",
    "```",
    "~",
    '"',
    "\\",
    "\n",
    " ",
    "a",
    ".",
    "B",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.integers(1, 9), st.booleans())
def test_a_stream_gives_the_same_reply_however_it_is_cut(pieces, size, hold):
    text = "".join(pieces)
    shown, stream = streamed(text, size, hold=hold)
    assert stream.reply == without_reasoning(text)
    assert shown.endswith(stream.reply)
    assert shown == stream.reply or (stream.unopened and not hold)


def test_words_are_passed_on_as_they_come():
    stream = ReasoningFilter()
    parts = ["<thi", "nk>Hm.</think>\n", "Water", " at dusk."]
    assert [stream.feed(part) for part in parts] == ["", "", "Water", " at dusk."]
