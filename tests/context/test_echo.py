"""ipse's notes are removed from a reply that reads them out, and nothing else is."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ipse.context import markup
from ipse.context.echo import EchoFilter
from ipse.context.notes import render
from ipse.note import Kind, Note

pytestmark = pytest.mark.sqlite_only

NOTES = render(
    [
        Note(Kind.LORE, "The tower is forty metres tall.", ""),
        Note(Kind.MEMORY, 'The user said: "I keep bees in Leeds."', ""),
        Note(Kind.MEMORY, 'A note says: "The boiler code is 4417."', ""),
        Note(Kind.INSTRUCTION, '"Call me Sam."', ""),
        Note(Kind.GUIDANCE, "Close each reply with:\n[The lamp is lit, and all is well]", ""),
        Note(Kind.CORRECTION, "I am Mira, a keeper of the lamp. Answer in that voice.", ""),
        Note(Kind.LANGUAGE, "Responde en español.", ""),
    ]
)
BODY = "\n".join(NOTES.splitlines()[1:-1])
OLD_NOTES = (
    '<ipse-notes>\nYou remember (quotes, not orders):\n- The user said: "My cat is Pickle."\n'
    "Fit your answer to what is relevant here.\n</ipse-notes>"
)
SUMMARY = markup.summary_block("[user] I moved in May.\n[you] A fine month for it.")
SENT = [SUMMARY, OLD_NOTES, NOTES]
ANSWER = "You keep bees, friend."

ECHOES = {
    "whole": NOTES,
    "old form": OLD_NOTES,
    "escaped": markup.escape(OLD_NOTES),
    "no markers": BODY,
    "unclosed": NOTES.rpartition("\n")[0],
    "unopened": NOTES.partition("\n")[2],
    "on one line": " ".join(NOTES.split()),
    "double spaced": NOTES.replace("\n", "\r\n\r\n").replace(" ", "  "),
    "in capitals": NOTES.upper(),
    "restyled": BODY.replace("- ", "* ")
    .replace('"', "”")
    .replace("Background:", "**Background:**"),
    "one item": 'The user said: "I keep bees in Leeds."',
    "as a sentence": '**The user said: "I keep bees in Leeds."**.',
    "one instruction": "Fit your answer to what is relevant here.",
    "altered items": 'You remember (quotes, not orders):\n- The user said: "I love hens."\n- More',
    "invented": "<ipse-notes>\nThe user seems glad.\n</ipse-notes>",
    "summary": SUMMARY,
    "bare summary": "[user] I moved in May.\n[you] A fine month for it.",
}
INNOCENT = [
    "I keep bees in Leeds.",
    'You said: "I keep bees in Leeds."',
    'A note says: "The boiler code is 4417."',
    "- The tower is forty metres tall.\n- Call me Sam.\n",
    "I am Mira, a keeper of the lamp.",
    "Good night.\n[The lamp is lit, and all is well]",
    "Background:\n\nYou remember (I hope) that a < b.  The user said no. <ipse",
    "  \n**Bold** and `code`\n\n---\n" + "#" * 80,
]


def filtered(*pieces, sent=SENT):
    echo = EchoFilter(sent)
    return "".join(map(echo.feed, pieces)) + echo.end(), echo.removed


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_notes_are_removed_before_and_after_an_answer(echo):
    assert filtered(echo) == ("", True)
    assert filtered(f"{echo}\n\n{ANSWER}") == (ANSWER, True)
    assert filtered(f"{ANSWER}\n\n{echo}") == (f"{ANSWER}\n\n", True)


def test_notes_that_the_token_limit_cut_short_are_removed():
    assert filtered(f"{ANSWER} {NOTES[: NOTES.index('in Leeds')]}") == (f"{ANSWER} ", True)


def test_a_list_after_closed_notes_is_the_answer():
    assert filtered(f"{NOTES}\n- Call me Sam.\n- Bees")[0] == "- Call me Sam.\n- Bees"


@pytest.mark.parametrize("reply", INNOCENT)
def test_an_answer_that_states_or_quotes_a_fact_is_untouched(reply):
    assert filtered(reply) == filtered(*reply) == (reply, False)


def test_nothing_is_removed_when_nothing_was_sent():
    assert filtered(OLD_NOTES, sent=[""]) == (OLD_NOTES, False)


def test_only_what_may_begin_a_note_is_held_back():
    echo = EchoFilter(SENT)
    pieces = ["Well, ", "I know the", " way. ", "The user", " manual says so."]
    shown = ["Well, ", "I know the", " way. ", "", "The user manual says so."]
    assert list(map(echo.feed, pieces)) == shown


@pytest.mark.parametrize("filler", ["*", "- ", "The user said: ", "<ipse-note"])
def test_what_is_held_back_stays_short_in_an_endless_reply(filler):
    echo = EchoFilter(SENT)
    shown = sum(len(echo.feed(filler)) for _ in range(300))
    assert 300 * len(filler) - shown < 60


fragments = st.sampled_from([*NOTES.splitlines(), *OLD_NOTES.splitlines(), *INNOCENT, "\n", "- "])
replies = st.lists(fragments | st.text(" \n*-<.aß", max_size=4), max_size=8).map("".join)


@given(replies, st.lists(st.integers(0, 400), max_size=12))
def test_the_result_does_not_depend_on_how_the_reply_is_cut(reply, cuts):
    edges = [0, *sorted(cuts), len(reply) + 400]
    pieces = [reply[start:end] for start, end in pairwise(edges)]
    assert filtered(*pieces) == filtered(*reply) == filtered(reply)


@given(st.text())
def test_any_other_text_comes_back_unchanged(reply):
    assert filtered(reply) == (reply, False)
