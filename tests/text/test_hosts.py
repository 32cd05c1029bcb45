"""Hosts' envelopes, prompts and silence tokens, with invented contents."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipse.text.hosts import is_silence, origin, without_envelope

SAID = "I keep bees."
INTERNAL = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nTwo tasks.\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
CLOCK = "Sat 2026-02-14 18:49:07 UTC"
SKILL = '[IMPORTANT: The user has invoked the "hives" skill.]\n\nAlways wear a veil.\n\n'
ALONGSIDE = "The user has provided the following instruction alongside the skill invocation: "
CRON = "[IMPORTANT: You are running as a scheduled cron job. Be brief.]\n\nNever use bullet points"


@pytest.mark.parametrize(
    "message",
    [
        f"[{CLOCK}] {SAID}\n\nRuntime: agent=main | host=shed | os=Linux (x64)",
        f"[Telegram Ilse (@ilse) id:4471 +2m {CLOCK}] Ilse (@ilse): {SAID}\n[message_id: 17]",
        f"[Telegram Ilse (@ilse) id:4471] {SAID}",
        f"[{CLOCK}] [Mattermost Ilse {CLOCK}] {SAID}",
        f'[{CLOCK}] Conversation info: ⟦openclaw:ctx⟧\n```json\n{{"id": 1}}\n```\n\n{SAID}',
        f"{SAID}\n\nContext: ⟦openclaw:ctx⟧\nThe channel's topic.\n\nMore of it.",
        f"System: [2026-02-14 18:49:07 UTC] A job ended.\nSystem: Code 0.\n\n{SAID}",
        f"{INTERNAL}\n\n{SAID}",
        f"{SAID}\n{INTERNAL}",
        "[Chat messages since your last reply - for context]\nKofi: I ski.\n\n"
        f"[Current message - respond to this]\n{SAID}",
        f"{SAID}\n\n<memory-context>\n[System note: Recalled.]\n\nI ski.\n</memory-context>",
        f'[Replying to: "I ski."]\n\n{SAID}\n\n[System note: A fresh conversation.]',
        f"{SKILL}{ALONGSIDE}{SAID}\n\n[Runtime note: none]",
        f"[Request interrupted by user for tool use]\n{SAID}",
    ],
)
def test_an_envelope_comes_off(message):
    assert (without_envelope(message), origin(message)) == (SAID, "person")


def test_the_speaker_in_a_group_stays():
    assert without_envelope(f"[Discord Hives id:9 {CLOCK}] Kofi: I ski.") == "Kofi: I ski."


@pytest.mark.parametrize(
    "message",
    [
        "Runtime: 94 minutes, and I loved it",
        "[Signal boost] my sister's shop opens today",
        "Scheduled reminder: I see the dentist on Friday",
        "System: Debian 13. I can't get sound",
        "heartbeat: 58 at rest. is that ok",
        "Why does it answer HEARTBEAT_OK? I live in Cork, by the way",
        "Review the conversation above and tell me what I missed",
        "What is <<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>> for?",
        "  spaces stay \n",
    ],
)
def test_a_persons_own_wording_is_left_alone(message):
    assert (without_envelope(message), origin(message)) == (message, "person")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (INTERNAL, "context"),
        ("[System: Your previous response was truncated. Go on.]", "context"),
        (f"[{CLOCK}] [OpenClaw heartbeat poll]", "automatic"),
        ("[cron:7f3 Morning brief] Always list the weather", "automatic"),
        ("Look at the hives. If all is well, reply HEARTBEAT_OK.", "automatic"),
        (CRON, "automatic"),
        (SKILL + ALONGSIDE + CRON, "automatic"),
        (SKILL, "automatic"),
        ("[ASYNC DELEGATION COMPLETE — d1]\nI found three hives.", "automatic"),
        (f"[{CLOCK}] Pre-compaction memory flush. Write it down.", "chore"),
        ("[Subagent Context] You are running as a subagent (depth 1/2).", "chore"),
    ],
)
def test_a_hosts_own_message_is_known(message, expected):
    assert origin(message) == expected


def test_a_delegated_task_is_known_by_its_system_text():
    system = "Be Wren.\n\nYou are a focused subagent working on a specific delegated task."
    assert origin("Count the hives. Always answer in French", system) == "chore"


@pytest.mark.parametrize("reply", ["NO_REPLY", " **HEARTBEAT_OK**\n", "[SILENT]", "no_reply."])
def test_silence_tokens(reply):
    assert is_silence(reply)


@pytest.mark.parametrize("reply", ["", "Silent.", "No reply?", "NO_REPLY means silence."])
def test_words_are_not_silence(reply):
    assert not is_silence(reply)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_characters="[<⟦#:")))
def test_text_with_no_marker_is_unchanged(message):
    assert without_envelope(message) == message
