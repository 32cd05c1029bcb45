import json
from contextlib import closing
from datetime import datetime

import pytest

from ipse.errors import ModelError
from ipse.memory.cognition import Temper, extract, relate, reread
from ipse.models.ask import Ask
from ipse.models.engine import EngineModel

AT = datetime(2026, 6, 10)
MESSAGE = "I'm allergic to figs. mornings are not for rowing. I keep bees. Tighten this paragraph."


class Scripted:
    def __init__(self, answer):
        self.answer = answer

    async def think(self, prompt):
        return self.answer


def run(engine, message=MESSAGE):
    with closing(EngineModel(engine)) as model:
        return reread(Ask(lambda: model), extract(message, "", at=AT), at=AT, temper=Temper())


def quoting(*sources):
    return Scripted(json.dumps({"facts": [{"source": source} for source in sources]}))


def test_a_model_adds_whole_statements_from_the_message_and_no_request():
    answer = quoting("for rowing", "I own a yacht", "Tighten this paragraph").answer
    found = run(Scripted(f'<think>{{"facts": []}}</think>```json\n{answer}\n```'))
    assert [fact.text for fact in found.facts] == [
        "I'm allergic to figs.",
        "I keep bees.",
        "mornings are not for rowing.",
    ]
    assert found.remarks == ("Tighten this paragraph.",)


def test_a_model_that_finds_nothing_takes_nothing_away():
    assert run(quoting()) == extract(MESSAGE, "", at=AT)


@pytest.mark.parametrize(
    "message", ["I keep bees.", "Why is the sky red?", "Imagine a war. I live in Oslo.", "thanks"]
)
def test_a_model_is_not_asked_where_it_could_add_nothing(message):
    assert run(Scripted("unusable"), message) == extract(message, "", at=AT)


def test_what_a_model_adds_retires_nothing():
    message = "the deadline is flexible"
    (added,) = run(quoting(message), message).facts
    assert relate(added, extract("My deadline is firm", "", at=AT).facts[0]) == "unrelated"


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "Sure!",
        '{"facts": 3}',
        '{"facts": [1]}',
        '{"facts": [{"source": "a yacht"}]}',
        '<think>{"facts": []}',
    ],
)
def test_an_unusable_answer_is_an_error(answer):
    with pytest.raises(ModelError):
        run(Scripted(answer))
