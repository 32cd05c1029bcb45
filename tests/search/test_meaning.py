"""Short facts in a small store, with the real embedding model."""

import json
from functools import cache
from pathlib import Path

import pytest

from ipse.memory.search import Entry, Index, cues
from ipse.models.encoder import load_encoder
from ipse.text.terms import terms

EXAMPLES = json.loads(Path(__file__).with_name("examples.json").read_text(encoding="utf-8"))
FACTS = [fact for fact, *_ in EXAMPLES["facts"]]
NOW = 1.8e9


@cache
def embed(text):
    return load_encoder().encode([text])[0]


def recall(texts, query):
    index = Index()
    index.add(
        Entry(i, " ".join(terms(text)), embed(text), NOW - 60 * (len(texts) - i), cues=cues(text))
        for i, text in enumerate(texts)
    )
    hits = index.search(query, embed(index.rephrase(query)), limit=5, now=NOW)
    return {texts[hit.key]: hit.relevant for hit in hits}


def buried(fact):
    return [*EXAMPLES["fillers"][:2], fact, *EXAMPLES["fillers"][2:]]


def test_an_indirect_question_puts_a_buried_fact_first():
    firsts = [
        list(recall(buried(fact), question))[:1] == [fact]
        for fact, *questions in EXAMPLES["facts"]
        for question in questions
    ]
    assert sum(firsts) >= 0.8 * len(firsts)


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("I keep bees", "hobbies?"),
        ("I'm a vegetarian and I love spicy curries", "what should I cook tonight?"),
        ("I prefer GraphQL over REST", "What API architecture should I go for?"),
    ],
)
def test_a_fact_is_relevant_without_a_shared_word(fact, question):
    assert recall([fact], question) == {fact: True}
    assert next(iter(recall(buried(fact), question).items())) == (fact, True)


@pytest.mark.parametrize("message", ["thanks!", "ok", "Good morning!", "What is 17 times 23?"])
def test_the_best_there_is_need_not_be_relevant(message):
    assert not any(recall([*FACTS, "Thanks, good morning!"], message).values())


def test_most_wanted_facts_are_relevant_and_few_unrelated_messages_find_any():
    texts = FACTS + EXAMPLES["fillers"]
    wanted = [
        recall(texts, question).get(fact, False)
        for fact, *questions in EXAMPLES["facts"]
        for question in questions
    ]
    unwanted = [any(recall(texts, message).values()) for message in EXAMPLES["unrelated"]]
    assert sum(wanted) >= 0.7 * len(wanted)
    assert sum(unwanted) <= 0.1 * len(unwanted)
