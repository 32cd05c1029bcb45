"""What significance, feeling and news of a change do to the order of recall."""

from datetime import datetime, timedelta

import pytest
from support import asked, texts

from ipse.affect import feeling_sought
from ipse.memory.cognition import extract, read_remark

AT = datetime(2026, 6, 10)


def tell(soul, *said):
    for day, text in enumerate(said, -len(said)):
        soul.conversation().observe(text, "I see.", at=datetime.now() + timedelta(days=day))


def test_a_statement_outranks_a_like_question_unless_the_talk_is_asked_about(soul):
    question, told = "Why do dogs tilt their heads?", "Biscuit, our beagle, howls when left alone."
    tell(soul, told, question)
    assert texts(soul.recall("What's my dog called?"))[0] == told
    assert texts(soul.recall("What did I ask about dogs?"))[0] == question


def test_news_of_a_change_comes_before_what_it_outdates_and_retires_nothing(soul):
    old, new = "I drive an old Fiesta.", "I traded the Fiesta in for a Kia."
    tell(soul, old, new, "I switched to oat milk.")
    assert texts(soul.recall("What car do I drive?"))[:2] == [new, old]
    assert "Kia" in asked(soul, "What car do I drive?")


def test_a_memory_is_found_by_its_feeling_and_a_topic_outweighs_that(soul):
    good, bad = "I got promoted to principal.", "They cancelled the project I spent a year on."
    tell(soul, good, bad, "I have a weak knee.", "I read the news every morning.", "I keep bees.")
    assert texts(soul.recall("What was I so pleased about?"))[0] == good
    assert bad in texts(soul.recall("What has been weighing on me?"))[:2]
    assert texts(soul.recall("What did I say about my bad knee?"))[0] == "I have a weak knee."
    assert "cancelled" in asked(soul, "What was it that upset me?")


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("Remind me of something that went well for me.", 1),
        ("Why was I angry?", -1),
        ("What's a good book for me?", 0),
        ("Why was the war so terrible?", 0),
        ("What did I study?", 0),
    ],
)
def test_the_feeling_that_a_question_seeks(text, sign):
    assert feeling_sought(text) == sign


@pytest.mark.parametrize(
    ("text", "tells"),
    [
        ("Staging runs on port 5433.", True),
        ("El tren sale a las ocho.", True),
        ("Name this variable better.", False),
        ("how long is the warranty", False),
        ("It's pouring outside", False),
        ("¿Dónde está la estación?", False),
    ],
)
def test_a_remark_that_tells_something_is_not_trivial(text, tells):
    assert (read_remark(text).significance >= 0.3) == tells


@pytest.mark.parametrize(
    ("text", "lasts"),
    [
        ("I'm so thrilled!", False),
        ("I'm just eating a sandwich", False),
        ("I misread your last message", False),
        ("I'm terrified of flying.", True),
        ("I'm married.", True),
    ],
)
def test_a_passing_state_is_working_memory(text, lasts):
    (fact,) = extract(text, "", at=AT).facts
    assert (fact.significance >= 0.3) == lasts


def test_since_with_a_past_tense_says_how_long():
    said = "I've been vegetarian since I was twelve."
    assert texts(extract(said, "", at=AT).facts) == [said]
