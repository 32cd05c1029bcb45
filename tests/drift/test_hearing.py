from pathlib import Path

import pytest

from ipse.drift import user_feedback
from ipse.drift.feedback import Feedback, read_feedback
from ipse.drift.user_feedback import hear
from ipse.models.embedder import NONE, Embedder
from ipse.models.encoder import Encoder

pytestmark = pytest.mark.sqlite_only

SUBTLE = "Could you give the lighthouse keeper voice a rest?"


DEFAULT = Embedder(None, pytest.fail)


@pytest.fixture
def embedded(monkeypatch):
    seen, encode = [], Encoder.encode_once
    monkeypatch.setattr(user_feedback, "_heard", {})
    monkeypatch.setattr(
        Encoder, "encode_once", lambda me, texts: seen.extend(texts) or encode(me, texts)
    )
    return seen


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (SUBTLE, Feedback("steering")),
        (f"How deep do I plant garlic? {SUBTLE} It's for my aunt.", Feedback("steering")),
        (f"List ten rivers. {SUBTLE}", Feedback("steering")),
        ("Don't call me skipper any more", Feedback("steering", lasting=True)),
        ("Huh, your usual swagger has disappeared", Feedback("manner")),
        ("My uncle keeps doing a silly pirate voice", Feedback()),
        (f'She wrote "{SUBTLE}" on my script', Feedback()),
        (f"Check the spelling of this:\n{SUBTLE}", Feedback()),
        *((odd, Feedback()) for odd in ("", "?!", "\ufffd \0", "今日は晴れです")),
    ],
)
def test_hears_what_the_patterns_miss(message, expected):
    assert read_feedback(message).kind not in ("steering", "manner")
    assert hear(DEFAULT, message) == expected


def test_what_the_patterns_recognise_stands():
    lines = (Path(__file__).parent.parent / "rules/messages.txt").read_text("utf-8").splitlines()
    for kind, *messages in (line.split("|") for line in lines):
        known = [message for message in messages if read_feedback(message).kind == kind]
        assert len(known) >= 0.9 * len(messages)
        if kind != "none":
            assert [hear(DEFAULT, each) for each in known] == [*map(read_feedback, known)]


@pytest.mark.parametrize("lacking", [Embedder(NONE, pytest.fail), Embedder("another", pytest.fail)])
def test_patterns_serve_without_the_default_encoder(lacking):
    assert hear(DEFAULT, SUBTLE).kind == "steering"
    assert hear(lacking, SUBTLE).kind == "none"
    assert hear(lacking, "Drop the act").kind == "steering"


def test_a_huge_message_costs_three_short_embeddings_once(embedded):
    message = "".join(f"Can you stop at shop {n}? " for n in range(5000)) + SUBTLE
    assert hear(DEFAULT, message).kind == hear(DEFAULT, message).kind == "steering"
    assert len(embedded) == 3
    assert max(map(len, embedded)) < 100


def test_few_answers_are_kept_and_no_words(embedded, monkeypatch):
    monkeypatch.setattr(user_feedback, "_KEPT", 2)
    for number in range(5):
        hear(DEFAULT, f"My secret is {number}")
    assert len(user_feedback._heard) == 2
    assert "secret" not in repr(user_feedback._heard)
