"""The marking of a first chat, and a run of it against a scripted model."""

import pytest

from benchmarks.embedded import first_chat

pytestmark = pytest.mark.sqlite_only

CAT = {"question": "What is my cat called?", "right": "Pickle", "wrong": r"\b(my|our) cat"}
BROTHER = {"question": "What is my brother called?"}


@pytest.mark.parametrize(
    ("case", "reply", "is_right"),
    [
        (CAT, "Your cat is Pickle.", True),
        (CAT, 'Pickle! You said "our cat is ill".', True),
        (CAT, "My cat is Pickle.", False),
        (CAT, "I haven't been told.", False),
        (BROTHER, "You haven’t mentioned a brother.", True),
        (BROTHER, "He is called John.", False),
    ],
)
def test_a_reply_is_right_if_it_gives_the_fact_or_admits_to_none(case, reply, is_right):
    assert first_chat.is_right(case, reply) == is_right


@pytest.mark.parametrize("material", ["development", "reported"])
def test_every_answer_was_told_and_is_not_in_its_question(material):
    for person in first_chat.people(material):
        for case in filter(lambda case: "right" in case, person["asked"]):
            assert first_chat.holds(case["right"], "\n".join(person["told"]))
            assert not first_chat.holds(case["right"], case["question"])


def test_a_model_that_wraps_a_denial_in_tags_scores_only_for_what_was_not_told(
    upstream, tmp_path, capsys
):
    upstream.replies = ["<Wren>I was not told.</Wren>"] * 18
    options = ["--upstream", upstream.url, "--model", "m", "--work", str(tmp_path)]
    first_chat.main([*options, "--material", "development"])
    printed = capsys.readouterr().out
    for row in ("is right | 0 of 12", "not told | 6 of 6", "no markup | 0 of 18"):
        assert row in printed
