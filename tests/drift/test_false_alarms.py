"""Replies that are no ordinary speech: silence, one cut by a length limit, and an echo."""

from datetime import datetime

import pytest
from support import user
from voices import plain

from ipse import Soul
from ipse.context import markup
from ipse.speaker import OWNER
from ipse.store.conversations import Thread
from ipse.store.turns import Turn
from ipse.turn import recorder
from ipse.turn.active_chat import ActiveChat

UNFINISHED = "The kettle is in the cupboard by the window, just behind the"


@pytest.fixture
def record(tmp_path):
    def read(persona, said, reply, **flags):
        path = tmp_path / "bex.md"
        path.write_text(f"# Bex\n\nYou are Bex, a sailor.\n\n{persona}\n", encoding="utf-8")
        with Soul.open(path, embedding_model="none") as soul:
            chat = ActiveChat(soul._agent, Thread(soul._agent.id, OWNER, str(flags)))
            return recorder.record(chat, Turn(said, reply, datetime.now().astimezone()), **flags)

    return read


@pytest.mark.parametrize(
    "persona",
    [
        "## Rules\n\n- End every reply with ⚓",
        "## Rules\n\n- Always end with a question.",
        "## Rules\n\n- Write at least 40 words.",
        'You call the user "champ" in every reply.',
    ],
)
def test_a_reply_cut_short_is_not_faulted_for_what_it_never_reached(record, persona):
    assert record(persona, "Where is the kettle?", UNFINISHED).action != "none"
    cut = record(persona, "Where is the kettle?", UNFINISHED, cut_short=True)
    assert (cut.action, cut.violations) == ("none", [])


def test_a_reply_cut_short_still_answers_for_what_it_said(record):
    assert record(
        '## Rules\n\n- Never say "kettle".', "Well?", UNFINISHED, cut_short=True
    ).violations


@pytest.mark.parametrize(
    "said",
    [
        "Where is the kettle?",
        "Draft an email to my landlord about the kettle.",
        "My mother died this morning and I am heartbroken.",
    ],
)
def test_an_echo_that_was_cut_from_the_reply_still_leads_to_a_rebase(record, said):
    assert record("", said, UNFINISHED).action == "none"
    notes = markup.notes_block("Answer the message above in your own usual voice.")
    reading = record("", said, f"{notes}\n{UNFINISHED}", added=[notes])
    assert reading.action == "severe_rebase"
    assert "the reply repeated ipse's notes" in reading.reasons


@pytest.mark.parametrize("token", ["NO_REPLY", "HEARTBEAT_OK"])
def test_a_silence_token_is_not_assessed_and_leaves_a_correction_in_force(otto, token):
    with otto() as soul:
        chat = soul.conversation()
        for _ in range(3):
            reading = chat.observe("Anything new?", token)
            assert (reading.action, reading.violations) == ("none", [])
        assert "Sign with 🦉, never use 🐙." in reading.unchecked
        assert soul._agent.monitor.anchor(soul.persona).replies == 0
        assert chat.observe("Go on", plain(1, "")).action == "mild_reinforce"
        chat.observe("Anything else?", token)
        assert "🦉" in chat.prepare([user("And then?")])[-1]["content"]
