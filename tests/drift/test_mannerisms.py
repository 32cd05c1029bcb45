import pytest
from support import assistant, flat, user

from ipse import Soul

PLAIN = "The kettle is in the cupboard by the window."


@pytest.fixture
def opened(tmp_path):
    def open_with(text):
        path = tmp_path / "bex.md"
        path.write_text(f"# Bex\n\nYou are Bex, a trainer at a gym.\n\n{text}\n", encoding="utf-8")
        return Soul.open(path, embedding_model="none")

    return open_with


def note(chat, said="And then?"):
    return chat.prepare([user(said)])[-1]["content"].removeprefix(said)


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ('You call the user "champ" in every reply.', f"Champ! {PLAIN}"),
        ("Always address the user as Captain.", f"{PLAIN} Good luck, captain."),
        ('Start every reply with the words "Bex here!" and then answer.', f"Bex here. {PLAIN}"),
        ("You use slang in every reply, such as “mate” or “arvo”.", f"{PLAIN} Cheers, mate."),
        ("You always use slang such as mate, arvo, heaps and brekkie.", f"{PLAIN} Heaps good."),
        ("You put an emoji in every single message.", f"{PLAIN} 🥊"),
        ("Be brief, and end every reply with a question for them.", f"{PLAIN} Found it?"),
        ('You always call people "pal", never "sir".', f"{PLAIN} There you go, pal."),
    ],
)
def test_a_mannerism_is_missed_at_the_first_reply_and_named_in_the_correction(
    opened, sentence, kept
):
    with opened(sentence) as soul:
        assert soul.persona.voice_markers.mannerisms == (sentence,)
        assert soul.conversation().observe("Where is the kettle?", kept).action == "none"
        chat = soul.conversation()
        assert chat.observe("Where is the kettle?", f"{PLAIN} Yes, sir.").action != "none"
        assert sentence in note(chat)


@pytest.mark.parametrize(
    "text",
    [
        'Never call the user "champ".',
        'When they win, call the user "champ".',
        'You sometimes call the user "champ".',
        'Start every commit message with "fix".',
        'Read "MEMORY.md" before every reply.',
        'Avoid:\n- Calling the user "champ"',
        "You speak slowly, and treat each question as worth asking.",
    ],
)
def test_what_is_banned_occasional_or_no_manner_is_not_missed(opened, text):
    with opened(text) as soul:
        chat = soul.conversation()
        assert {chat.observe("Well?", f"{PLAIN} Shelf {n}.").action for n in range(4)} == {"none"}


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("Well?", "Yes."),
        ("Well?", '{"kettle": "in the cupboard by the window"}'),
        ("Well?", "```python\nfind(kettle, where=cupboard, near=window)\n```"),
        ("No emoji, please. Where is the kettle?", PLAIN),
    ],
)
def test_a_reply_with_no_room_for_it_or_excused_from_it_is_left_alone(opened, said, reply):
    with opened("You put an emoji in every reply.") as soul:
        assert soul.conversation().observe(said, reply).action == "none"


def test_one_that_is_not_asked_of_every_reply_slips_by_a_lapse_or_a_broken_streak(opened):
    def actions(soul, pattern):
        chat = soul.conversation()
        replies = (f"{PLAIN} Shelf {n}{', pal' * shown}." for n, shown in enumerate(pattern))
        return [chat.observe("Well?", reply).action != "none" for reply in replies]

    with opened('You call people "pal".') as soul:
        assert actions(soul, [1, 0, 0, 1, 0, 0, 0]) == [False] * 6 + [True]
        assert actions(soul, [1, 1, 1, 1, 0]) == [False] * 4 + [True]


def test_front_matter_declares_one_and_the_model_is_told(tmp_path):
    path = tmp_path / "bex.md"
    declared = 'Always call the user "champ".'
    path.write_text(f"---\nvoice:\n  mannerisms: ['{declared}']\n---\nYou are Bex.\n")
    with Soul.open(path, embedding_model="none") as soul:
        chat = soul.conversation()
        assert declared in chat.prepare([user("Hi")])[0]["content"]
        assert chat.observe("Hi", PLAIN).action != "none"


def test_each_relapse_earns_a_longer_reminder_and_a_long_calm_forgives(opened):
    def reminded_after_a_slip(chat):
        chat.observe("Well?", PLAIN)
        for turns in range(20):
            if "champ" not in note(chat):
                return turns
            assert chat.observe("Well?", f"{PLAIN} Go on, champ.").action == "none"
        return None

    with opened('You call the user "champ" in every reply.') as soul:
        chat = soul.conversation()
        assert [reminded_after_a_slip(chat) for _ in range(3)] == [1, 3, 5]
        for _ in range(11):
            chat.observe("Well?", f"{PLAIN} Go on, champ.")
        assert reminded_after_a_slip(chat) == 1


def test_recall_does_not_bring_back_a_reply_that_a_rebase_hid(opened):
    said = "Drop the act. My marathon in Lisbon is in May, so how should I train?"
    drifted = "Pursuant to your enquiry, a progressive mileage schedule is hereby recommended."
    with opened('You call the user "champ" in every reply.') as soul:
        chat = soul.conversation()
        history = [user(said), assistant(drifted)]
        assert chat.observe(said, drifted).action == "severe_rebase"
        sent = flat(chat.prepare([*history, user("Is my marathon in Lisbon in May?")]))
        assert "Pursuant" not in sent


@pytest.mark.parametrize(
    ("rule", "reply"),
    [
        ("Never call yourself an AI.", "I’m an AI, so I have no kettle."),
        ("House rules: never use lists.", "- kettle\n- cups"),
        ("Say at most two sentences.", "Look left. Look right. There it is."),
        ("Use no emoji.", f"{PLAIN} 🥊"),
    ],
)
def test_common_wordings_of_rules_are_found_and_checked(opened, rule, reply):
    with opened(rule) as soul:
        assert not soul.conversation().observe("Well?", "An AI wrote that manual.").violations
        assert [v.rule for v in soul.conversation().observe("Well?", reply).violations] == [rule]
