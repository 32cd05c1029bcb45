"""Which memories earn a note, and how the note puts them."""

from datetime import datetime

import pytest
from support import asked, user


def talk(chat, *messages):
    """What the model is sent as the newest message, turn by turn."""
    history, sent = [], []
    for said in messages:
        history.append(user(said))
        sent.append(chat.prepare(history)[-1]["content"])
        chat.observe(said, "I see.")
        history.append({"role": "assistant", "content": "I see."})
    return sent


def tell(soul, *messages):
    chat = soul.conversation()
    for said in messages:
        chat.observe(said, "I see.")


def test_a_fact_cut_from_a_sentence_in_view_is_not_noted(soul):
    said = ("I tried yoga and fell over twice.", "I keep bees and sell honey.")
    probes = ("Did I fall over?", "Do I sell honey?")
    assert talk(soul.conversation(), *said, *probes) == [*said, *probes]
    assert "fell over twice" in asked(soul, probes[0])


@pytest.mark.parametrize("said", ["Do I keep bees?", "Tell me whether I keep bees."])
def test_a_question_that_holds_the_words_of_a_fact_brings_it(soul, said):
    soul.remember("I keep bees")
    assert 'said: "I keep bees"' in asked(soul, said)


def test_a_memory_is_noted_once_while_it_stays_in_view(soul):
    soul.remember("My cat is called Zorb")
    first, second = talk(soul.conversation(), "What is my cat called?", "Is my cat's name short?")
    assert "Zorb" in first
    assert second == "Is my cat's name short?"


def test_a_reply_to_a_memory_noted_long_before_is_scrubbed_when_it_is_forgotten(soul):
    memory = soul.remember("I smoke")
    chat, history = soul.conversation(), []
    turns = [("Do I smoke?", "Yes."), *[(f"What is {n} squared?", "Big.") for n in range(4)]]
    for said, reply in [*turns, ("Remind me, do I smoke?", "The smoke clings, yes.")]:
        history.append(user(said))
        chat.prepare(history)
        chat.observe(said, reply)
        history.append({"role": "assistant", "content": reply})
    soul.forget(memory.id)
    assert "clings" not in str(soul._agent.db.pairs("SELECT id, reply_text FROM turns"))


@pytest.mark.parametrize("said", ["I sprained my ankle on Monday.", "I sprained my ankle today."])
def test_what_really_happened_is_not_called_a_story(soul, said):
    tell(soul, said)
    assert f'The user said: "{said}"' in asked(soul, "How is my ankle?")


def test_memories_are_dated_unless_all_are_of_today(soul):
    soul.remember("My cat is called Zorb")
    assert 'The user said: "My cat' in asked(soul, "What is my cat called?")
    soul.remember("My cat was called Tom", at=datetime(2020, 5, 1, 12))
    sent = asked(soul, "What is my cat called?")
    assert '(2020-05-01): "My cat was' in sent
    assert f'({datetime.now():%Y-%m-%d}): "My cat is' in sent


def test_advice_brings_circumstances_and_a_passing_remark_brings_no_trivia(soul):
    tell(soul, "I've been vegan for six years.", "I had toast for breakfast.", "I got a haircut.")
    assert "vegan" in asked(soul, "Which wedding present should I buy?")
    for said in ("The steakhouse opens late tonight.", "How do I reverse a list in Python?"):
        assert asked(soul, said) == said


def test_a_question_about_a_new_user_gets_all_they_have_told_but_what_was_painful(soul):
    told = ("nothing but courgettes, hundreds of them", "my boy Teo turned six on saturday")
    tell(soul, *told, "I had a miscarriage in May and I am heartbroken.")
    sent = asked(soul, "what am I growing?")
    assert all(each in sent for each in told)
    assert "miscarriage" not in sent
    assert "say that you have not been told" in sent
    assert "courgettes" not in asked(soul, "Who wrote Emma?")
    assert "courgettes" not in asked(soul, "what am I growing?", user="another")


@pytest.mark.parametrize(
    "confidence",
    ["I had an affair last year", "I was diagnosed with HIV in 2019", "I'm 40k in debt"],
)
def test_a_confidence_that_was_told_calmly_does_not_go_with_the_rest(soul, confidence):
    tell(soul, "I keep bees", "I play the cello", confidence)
    sent = asked(soul, "What animals do I keep?")
    assert "cello" in sent
    assert confidence not in sent


def test_one_line_of_an_earlier_list_is_noted_again_beside_the_question_it_answers(soul):
    tell(soul, "My cat is called Zorb", "I keep bees", "I play the cello", "I live in Dundee")
    first, second = talk(soul.conversation(), "Do I keep bees?", "What is my cat called?")
    assert (first.count("The user said"), second.count("The user said")) == (4, 1)
    assert "Zorb" in second


def test_a_user_who_has_told_much_gets_only_what_matches(soul):
    for number in range(16):
        soul.remember(f"I once drew picture {number}")
    soul.remember("I have a boy called Teo")
    sent = asked(soul, "What is my boy called?")
    assert "Teo" in sent
    assert sent.count("The user said") <= 5


def test_the_arc_is_not_repeated_as_memories(soul):
    tell(soul, "I failed my exam and I'm miserable.", "I passed! I feel so happy.")
    sent = asked(soul, "How have I been feeling?")
    assert (sent.count("miserable"), sent.count("so happy")) == (1, 1)
    assert sent.index("You were") > sent.index("so happy")


def test_a_mood_is_noted_only_where_it_is_carried_into_a_new_conversation(soul):
    sad = [f"I feel miserable and lonely, for day {n}." for n in range(4)]
    assert talk(soul.conversation(), *sad) == sad
    opening, later = talk(soul.conversation(), "Hello", "Thanks!")
    assert ("considerate" in opening, later) == (True, "Thanks!")
