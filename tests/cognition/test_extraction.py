import json
from dataclasses import asdict
from datetime import datetime, timedelta, timezone

import pytest
from cognition.cases import MESSAGES
from hypothesis import given, settings
from hypothesis import strategies as st

from ipse.memory.cognition import Fact, Temper, extract, read_note

AT = datetime(2026, 6, 10, 12)  # a Wednesday


def facts(text, reply="", **options):
    return extract(text, reply, at=AT, **options).facts


@pytest.mark.parametrize(("expected", "message"), MESSAGES)
def test_what_a_message_teaches(expected, message):
    found = extract(message.replace("\\n", "\n"), "", at=AT)
    kinds = "".join("f" if fact.kind == "event" else fact.kind[0] for fact in found.facts)
    assert (kinds + "r" * len(found.revocations) or "-") == expected


@pytest.mark.parametrize("message", ["thanks!", "[scheduled] hourly check", "ping", ""])
def test_junk_and_echoes_leave_nothing(message):
    found = extract(message, "You keep bees! I'll remember that. I'll be happy to help.", at=AT)
    assert not found.facts
    assert not found.remarks


def test_a_promise_is_the_agents_own():
    (promise,) = facts("wish me luck", "Good luck. I'll ask how it went tomorrow.")[-1:]
    assert (promise.kind, promise.by_agent, promise.happened) == ("promise", True, "2026-06-11")


def test_a_story_is_not_the_users_life():
    told = facts("*draws her sword* I live in the black tower.", "*The gate falls open.*")
    assert {(fact.kind, fact.about) for fact in told} == {("event", "story")}


def test_an_invitation_to_play_opens_a_story():
    assert {fact.about for fact in facts("Let's roleplay. I live in Mordor.")} == {"story"}


@pytest.mark.parametrize("text", ["We named the tortoise Gerald", "I'm Catholic"])
def test_not_every_name_is_the_users(text):
    assert all(claim.slot != "name" for claim in facts(text)[0].claims)


def test_a_pronoun_keeps_its_antecedent():
    second = facts("My sister is a vet. She lives in Leeds.")[1]
    assert (second.text, second.about) == ("She (my sister) lives in Leeds.", "sister")


def test_a_request_is_a_remark_and_names_its_work():
    found = extract("can you debug my parser?", "", at=AT)
    assert (found.remarks, found.skill) == (("can you debug my parser?",), "debugging")


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("I ran a race last Friday", "2026-06-05"),
        ("I married in March", "2026-03-01"),
        ("I fell two weeks ago", "2026-05-27"),
        ("I fly out next Tuesday", "2026-06-16"),
        ("I fell the Tuesday before last", "2026-06-02"),
        ("I fly out a week on Friday", "2026-06-19"),
        ("I booked a flight for Friday", "2026-06-12"),
        ("I swim every Friday", None),
        ("I left on 31 February", None),
    ],
)
def test_dates(text, day):
    assert facts(text)[0].happened == day


def test_yesterday_is_in_the_speakers_zone():
    at = datetime(2026, 6, 10, 1, tzinfo=timezone(timedelta(hours=9)))
    assert extract("I fell yesterday", "", at=at).facts[0].happened == "2026-06-09"


def test_significance_spans_the_bands():
    texts = ["I'm tired", "I saw a film yesterday", "I keep bees", "I live in Oslo", "call me Jo"]
    scores = [facts(text)[0].significance for text in texts]
    assert [sum(score > edge for edge in (0.3, 0.5, 0.7, 0.9)) for score in scores] == [*range(5)]


def test_neuroticism_deepens_bad_news():
    low, high = (
        facts("I lost my bike", temper=Temper(-0.8, ocean={"neuroticism": level}))[0]
        for level in (0, 1)
    )
    assert high.significance > low.significance


@pytest.mark.parametrize(
    "unit", ["a", " ", "I am ", ".", '"', "<a>", "*a ", "i, ", "我", "\n", "'"]
)
def test_a_megabyte_is_read_within_the_caps(unit):
    text = unit * (1_000_000 // len(unit))
    assert len(facts(text, text)) <= 24
    assert read_note(text, at=AT).text == text


WORDS = "I my we not no and but , . ? ' * \" sister is have live in moved to quit never call me \n"
TYPED = st.lists(st.sampled_from([*WORDS.split(" "), "Oslo", "2", "\0", "\ufffd", "İ", "_", "我"]))


@settings(derandomize=True, deadline=None, max_examples=400)
@given(TYPED.map(" ".join) | st.text())
def test_facts_point_at_their_message_and_survive_json(text):
    for fact in (*facts(text), read_note(text, at=AT)):
        assert fact.source in text
        assert Fact(**json.loads(json.dumps(asdict(fact)))) == fact
