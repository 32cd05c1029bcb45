"""The population benchmark's banks can be scored, and its scores tell right from wrong."""

import pytest

from benchmarks.memory import population, scenarios


@pytest.mark.parametrize("bank", scenarios.BANKS)
@pytest.mark.parametrize("use_case", scenarios.USE_CASES)
def test_each_key_is_in_one_message_of_a_history_and_not_in_its_question(bank, use_case):
    for number in range(40):
        life = scenarios.draw(bank, 0, number, use_case)
        said = [text for session in life.sessions for text in session]
        assert len(said) == 50
        for question in life.questions:
            assert sum(question.key in text for text in said) == 1, question
            assert question.key not in question.text


@pytest.mark.parametrize(
    ("found", "scores"),
    [
        (["I moved to Oslo", "I live in Rome"], (1, 1, 0.2, 0)),
        (["I live in Rome", "I moved to Oslo", "Oslo it is"], (1, 0, 0.2, 1)),
        (["I live in Rome"], (0, 0, 0, 1)),
        ([], (0, 0, 0, 0)),
    ],
)
def test_the_scores(found, scores):
    question = scenarios.Question("changed", "Where do I live?", "Oslo", "Rome")
    measures = (population.hit, population.first, population.precision, population.outdated)
    assert tuple(measure(question, found) for measure in measures) == scores
