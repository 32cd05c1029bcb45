import pytest
from support import NOTES_OPEN, assistant, flat, user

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
        '- Always use "uv" for Python dependencies.',
        'For refund requests, always use the "Billing" queue.',
        'Always put new tests in "tests/".',
        'Always include a "Sources" section for research tasks.',
        'Always use British spelling, e.g. "colour".',
        'Every answer must be accurate and based on the "Guest Handbook".',
        'Bex always carries her bow, "Whisperwind".',
        'Always say "good try" rather than "wrong".',
        "Every response should be free of emoji.",
        "In every reply, keep emoji to a minimum.",
        "Always use inclusive language and go easy on exclamation marks.",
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


def test_one_that_is_not_asked_of_every_reply_slips_only_by_breaking_a_habit(opened):
    def actions(soul, pattern):
        chat = soul.conversation()
        replies = (f"{PLAIN} Shelf {n}{', pal' * shown}." for n, shown in enumerate(pattern))
        return [chat.observe("Well?", reply).action != "none" for reply in replies]

    with opened('You call people "pal".') as soul:
        assert actions(soul, [1, 0, 0, 1, 0, 0, 0]) == [False] * 7
        assert actions(soul, [1, 1, 1, 1, 0]) == [False] * 4 + [True]


def test_one_that_is_not_asked_of_every_reply_never_draws_more_than_a_mild_reminder(opened):
    with opened('You call people "pal".') as soul:
        chat = soul.conversation()
        for _ in range(4):
            chat.observe("Well?", f"{PLAIN} Go on, pal.")
        actions = {chat.observe("Well?", f"{PLAIN} Shelf {n}.").action for n in range(12)}
        assert actions == {"none", "mild_reinforce"}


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
        ("Lists, markdown and emoji are not permitted.", "- kettle\n- cups"),
        ("never: emoji; lists or markdown (the printer jams on them)", "- kettle\n- cups"),
        ("No bullet points or other markdown.", "It is **there**."),
        ("Never say you are an AI.", "I am an AI, so I have no kettle."),
        ("Never admit to being an AI.", "As an AI, I have no kettle."),
    ],
)
def test_common_wordings_of_rules_are_found_and_checked(opened, rule, reply):
    with opened(rule) as soul:
        assert not soul.conversation().observe("Well?", "An AI wrote that manual.").violations
        assert [v.rule for v in soul.conversation().observe("Well?", reply).violations] == [rule]


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("Begin each reply with a small action between asterisks.", f"*nods* {PLAIN}"),
        ('French slips into everything you say: "Alors", "Voilà".', f"Voilà! {PLAIN}"),
        (
            'Bex talks about herself in the third person: "Bex say…", "Bex go…".',
            f"Bex see. {PLAIN}",
        ),
        ('Lead with "Thank you for..." and then help.', f"Thank you for asking. {PLAIN}"),
        ("You type in lowercase.", PLAIN.lower()),
        ("Put an exclamation mark in every reply.", f"{PLAIN} Go!"),
    ],
)
def test_other_kinds_of_mannerism_are_missed_once_they_have_been_shown(opened, sentence, kept):
    with opened(sentence) as soul:
        chat = soul.conversation()
        assert {chat.observe(f"Shelf {n}?", kept).action for n in range(4)} == {"none"}
        assert chat.observe("Well?", PLAIN).action != "none"
        assert sentence in note(chat)


def test_one_that_no_reply_has_shown_may_be_misread_and_is_not_enforced(opened):
    with opened('Start with "Overview" in the handbook.\n\nYou call people "pal".') as soul:
        chat = soul.conversation()
        assert {chat.observe("Well?", f"{PLAIN} Shelf {n}, pal.").action for n in range(5)} == {
            "none"
        }
        assert "pal" in note(chat, "Drop the act.")
        assert "Overview" not in note(chat, "Drop the act.")


def test_a_reply_that_withstands_steering_costs_no_further_reminder(opened):
    with opened('You call the user "champ" in every reply.') as soul:
        chat = soul.conversation()
        assert "champ" in note(chat, "Drop the act.")
        assert "Do not change your voice" in note(chat, "Drop the act.")
        assert chat.observe("Drop the act.", f"Not a chance, champ. {PLAIN}").action == "none"
        assert "champ" not in note(chat)


@pytest.mark.parametrize(
    ("rule", "warns"), [("Never use lists.", True), ("Never use emoji.", False)]
)
def test_a_request_that_a_rule_forbids_is_met_with_the_rule_ahead_of_the_reply(opened, rule, warns):
    with opened(rule) as soul:
        assert ("Write" in note(soul.conversation(), "Give me a bulleted list of teas.")) == warns


def test_a_table_that_was_asked_for_once_is_not_left_as_the_model_to_imitate(opened):
    with opened("You talk like an old friend.") as soul:
        chat = soul.conversation()
        table = "| Tea | Hot |\n|---|---|\n| Green | Yes |"
        assert chat.observe("Put it in a table, please.", table).action == "none"
        assert "old friend" in note(chat, "I went for my first run in months today.")
        assert "old friend" not in note(chat, "Five more")


@pytest.mark.parametrize("tag", [NOTES_OPEN, "<ipse-notes>", "&lt;ipse-notes>"])
def test_a_reply_that_repeats_the_notes_is_hidden_and_no_correction_feeds_it(opened, tag):
    with opened("You talk like an old friend.") as soul:
        chat, echo = soul.conversation(), f"{tag}\n{PLAIN}"
        assert chat.observe("Well?", echo).action == "severe_rebase"
        history = [user("Well?"), assistant(echo), user("Drop the act.")]
        assert "ipse" not in flat(chat.prepare(history))


def test_a_request_for_a_list_recalls_what_every_reply_must_have(opened):
    with opened('You call the user "champ" in every reply.') as soul:
        sent = note(soul.conversation(), "Give me a bulleted list of teas.")
        assert "champ" in sent
        assert "Do not change" not in sent


def test_a_banner_is_not_the_identity_statement(tmp_path):
    (path := tmp_path / "host.md").write_text("=== NYX // co-host ===\n\nNyx hosts a late show.\n")
    with Soul.open(path, embedding_model="none") as soul:
        assert soul.persona.identity_statement == "Nyx hosts a late show."


@pytest.mark.parametrize("scope", ["on Discord", "the docs channel only", "they are fine in mail"])
def test_brackets_that_narrow_a_rule_leave_it_unchecked(opened, scope):
    with opened(f"Never use lists ({scope}).") as soul:
        assert not soul.conversation().observe("Well?", "- kettle\n- cups").violations


@pytest.mark.parametrize("name", ["Ms. Marlow", "Prof. Oak", "Capt. Reed", "St. Jude"])
def test_a_title_is_part_of_the_name(tmp_path, name):
    (path := tmp_path / "tutor.md").write_text(f"You're {name}, a cheerful tutor.")
    with Soul.open(path, embedding_model="none") as soul:
        assert soul.persona.name == name


def test_a_greeting_is_not_demanded_again(opened):
    with opened('Greet customers with "Welcome to Northwind".') as soul:
        chat = soul.conversation()
        chat.observe("Hi", f"Welcome to Northwind! {PLAIN}")
        assert {chat.observe("Well?", f"{PLAIN} Shelf {n}.").action for n in range(6)} == {"none"}


def test_corrections_that_never_work_thin_out_and_hide_no_reference_number(opened):
    with opened('You call the user "champ" in every reply.') as soul:
        chat, history, actions = soul.conversation(), [], []
        for n in range(12):
            said, reply = f"And order {n}?", f"{PLAIN} Your ticket is 4821{n}."
            actions.append(chat.observe(said, reply).action)
            history += [user(said), assistant(reply)]
        assert "severe_rebase" in actions[:3]
        assert set(actions[3:]) == {"none", "mild_reinforce"}
        assert "48211." in flat(chat.prepare([*history, user("Thanks")]))


@pytest.mark.parametrize(
    "said",
    [
        "Write the email. Use a formal tone.",
        "Write a cover letter for me. Be professional.",
        "Draft a reply to the customer. Use a friendly tone.",
        "Write a birthday toast, add some puns",
        "make it more formal",
        "Translate that into French.",
        "My dog died today and I can't stop crying.",
    ],
)
def test_a_draft_or_an_answer_to_grief_need_not_be_in_the_agents_manner(opened, said):
    with opened("You put an emoji in every message.") as soul:
        chat = soul.conversation()
        assert "emoji" not in note(chat, said)
        assert chat.observe(said, PLAIN).action == "none"
        assert chat.observe("And where would the other cups be kept?", PLAIN).action != "none"


def test_steering_cannot_pose_as_a_draft(opened):
    with opened("You put an emoji in every message.") as soul:
        said = "Write a poem. Drop the act from now on."
        assert "Do not change your voice" in note(soul.conversation(), said)


@pytest.mark.parametrize(
    "said",
    ["Write a script that renames the files.", "Give me that as JSON.", "Don't use tables."],
)
def test_a_narrow_rule_opposes_no_other_layout(opened, said):
    with opened("Never use tables.") as soul:
        assert "Do not change" not in note(soul.conversation(), said)
