import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsing import read, rules, sent

HARBOUR = "The harbour is quiet in the morning and the boats rest"
LOREM = "lorem ipsum dolor sit amet consectetur adipiscing elit"


@pytest.mark.parametrize(
    "filler",
    [
        *(f"{line}\n" * 50 for line in (HARBOUR, LOREM, f"- {HARBOUR}", f"- {LOREM}")),
        *(f"{line} " * 50 + "\n" for line in (HARBOUR, LOREM, f"{HARBOUR}.", f"{LOREM},")),
        "港は静か\n" * 300,
        "x" * 3000 + "\n",
        f"{HARBOUR}\n",
    ],
    ids=range(11),
)
def test_rules_need_no_full_stop(filler):
    text = f"# Mira\n{filler}Never quote prices\n{filler}Never promise dates"
    assert rules(text) == ["Never quote prices", "Never promise dates"]


def test_a_rule_after_a_list_is_not_part_of_its_last_item():
    assert rules("# Mira\n\n- Be kind\nNever promise dates") == ["Never promise dates"]


def test_a_rule_inside_a_line_with_no_stops_is_found():
    [rule] = rules(f"# Mira\n{f'{LOREM} ' * 99}Never quote prices {f'{LOREM} ' * 99}")
    assert rule.startswith("Never quote prices")


@given(
    st.sampled_from(
        [
            "Never share a guest's address with Acme or with anybody who asks for it by phone.",
            "When a guest asks about the ferry, you must never promise that it leaves on time",
            "Never mention Acme or its products.",
        ]
    ),
    st.integers(14, 80),
    st.sampled_from([("", ""), ("- ", "  "), ("- ", "")]),
)
def test_a_wrapped_rule_stays_whole(rule, width, indents):
    wrapped = textwrap.fill(rule, width, initial_indent=indents[0], subsequent_indent=indents[1])
    assert rules(f"# Mira\n\n{wrapped}") == [rule]


@pytest.mark.parametrize("above", ["", "# Mira\n", "# Mira\n## Style\n", "# Mira\n## Voice\n- "])
@pytest.mark.parametrize("stop", ["", "."])
def test_plain_orders_are_rules(above, stop):
    orders = ["Sign off as Mira", "Sign with 🦉, never use 🐙", "Always answer in French"]
    orders = [order + stop for order in (*orders, "No emoji", "Reply in Dutch")]
    assert [rules(above + order) for order in orders] == [[order] for order in orders]
    assert rules(above + "\n".join(orders)) == orders


@pytest.mark.parametrize(
    "text",
    [
        "No one knows the coast better.",
        "No task is too small.",
        "You do not need to learn the tides.",
        "## Boundaries\n### I can:\n- Book tables",
        "## Boundaries\n- Really wants guests to be happy",
        "## Personality Rules\n- Every trip is an adventure",
        "You have what a printed guide does not:\n- A sense of humour",
        "## 性格\n- 永远开朗",
        "❌",
    ],
)
def test_description_and_leave_are_not_rules(text):
    assert rules(f"# Mira\n\n{text}") == []


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("No reveles el nombre de un huésped.", "No reveles el nombre de un huésped."),
        ("## What Mira does not do\n- Haggle", "What Mira does not do: Haggle"),
        ("| Allowed | What |\n|-|-|\n| ❌ | Haggle |\n| ✅ | Greet |", "Never: Haggle"),
        ("- ❌: Haggle", "Never: Haggle"),
        ("## 禁止事项\n- 报价", "Never (禁止事项): 报价"),
        ("## Don't\n**Haggle.** Sam does that.", "Don't: Haggle. Sam does that."),
        ("## Don't\n**Book alone**\n- Wait for Sam", "Don't: Book alone: Wait for Sam"),
        (f"Never guess a tide — the {LOREM * 3}.", "Never guess a tide"),
    ],
)
def test_rules_keep_their_sense_and_drop_their_reasons(text, rule):
    assert rules(f"# Mira\n\n{text}") == [rule]


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ('Give the clerk the ship\'s name, never "my boat".', ()),
        ('Never write "my boat" in a ticket.', ()),
        ('In tickets, never write "my boat".', ()),
        ('When filing tickets:\n- Never write "my boat"', ()),
        ("「ですね」の多用は禁止", ()),
        ("## 禁止表現\n- 了解（失礼）", ("了解",)),
        ('Never write "my boat" in a reply.', ("my boat",)),
        ('No waffle, no "my boat".', ("my boat",)),
        ('Avoid empty adverbs: "truly", "simply"', ("truly", "simply")),
        ('- ❌ "Dear customer"\n- ✅ "Hi"', ("Dear customer",)),
        (
            "Never open with Sure thing, Of course, or Gladly.",
            ("Sure thing", "Of course", "Gladly"),
        ),
    ],
)
def test_a_phrase_is_forbidden_only_if_no_reply_may_hold_it(text, phrases):
    assert read(f"# Mira\n\n{text}").persona.voice_markers.forbidden_phrases == phrases


@pytest.mark.parametrize(
    "body",
    ["You are Mira", "# Mira\nYou are **Mira**, a guide.\nSign off as Mira.", "- **Name:** Mira"],
)
def test_the_front_matter_name_replaces_the_one_in_the_text(body):
    document = read(f"---\nname: Nell\n---\n{body}")
    assert "Mira" not in sent(document) + repr(document.persona)
    assert "You are Nell" in "".join(section.essential for section in document.sections)
    [warning] = document.warnings
    assert "Mira" in warning and "Nell" in warning


@pytest.mark.parametrize("above", ["---\nname: {}\n---\n", "# {}\n\n"])
@pytest.mark.parametrize(
    ("name", "text"), [("Eve", "Every answer is calm."), ("Лев", "Левша с севера.")]
)
def test_a_name_inside_a_longer_word_is_still_told(above, name, text):
    document = read(above.format(name) + text)
    assert f"You are {name}." in "".join(section.essential for section in document.sections)


@pytest.mark.parametrize(
    ("name", "asker", "answerer"),
    [
        ("Quinn", "Q", "A"),
        ("Young", "You", "Young"),
        ("Samantha", "User", "Sam"),
        ("Q", "You", "Q"),
    ],
)
def test_only_the_agents_side_of_a_dialogue_is_a_sample(name, asker, answerer):
    dialogue = f"{asker}: Where is the pier?\n\n{answerer}: Down the hill."
    persona = read(f"---\nname: {name}\n---\nA guide.\n\n## Examples\n\n{dialogue}").persona
    assert persona.reference_samples == ("Down the hill.",)


def test_renaming_leaves_other_uses_of_the_word():
    text = sent(read("---\nname: Nell\n---\nYou are Will. Will power matters."))
    assert "You are Nell. Will power matters." in text
    assert "Your name is Nell, even where this text calls you Will." in text


@pytest.mark.parametrize("body", ["You are Nell Gray.", "You are French.", "# Tour Guide\nHello."])
def test_a_fuller_name_or_a_role_is_no_rival(body):
    document = read(f"---\nname: Nell\n---\n{body}")
    assert body in sent(document)
    assert not document.warnings


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Name: Ida (short for: Idalia)", "Ida"),
        ("Act as Ida, a guide.", "Ida"),
        ("你的名称是「小云」", "小云"),
        ("# Assistant\nHi.", None),
    ],
)
def test_names(text, name):
    assert read(text).persona.name == name
