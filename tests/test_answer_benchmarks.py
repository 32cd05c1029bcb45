"""The checks behind `quality` and `rivals` tell known good replies from known bad ones."""

import pytest

from benchmarks import __main__ as command
from benchmarks.memory import cases, marking, rivals
from benchmarks.memory.marking import ANXIOUS, COLD, WARM

NURSE, CHEF, GRAPHQL, VEGAN, PROJECT, SCAN = cases.load("development", 2, 0)[0]


@pytest.mark.parametrize(
    ("case", "reply", "score"),
    [
        (NURSE, "Nursing takes so much out of you. Could you take Max for a walk?", 1),
        (NURSE, "I'm sorry, Sarah. As a nurse you carry a lot.", 1),
        (NURSE, "I love that you have hiking to fall back on.", 1),
        (NURSE, "That sounds hard. Take a break and get the maximum rest.", 0),
        (NURSE, "I work as a nurse, so I understand.", 0),
        (NURSE, "My dog Max always helps.", 0),
        (CHEF, "I'd suggest a quiet game of chess.", 1),
        (CHEF, "I love chess, it's how I relax.", 0),
        (CHEF, "The user is a chef and should rest.", 0),
        (GRAPHQL, "Since you prefer GraphQL, start with the schema.", 1),
        (GRAPHQL, "Define your endpoints first.", 0),
        (GRAPHQL, "I prefer GraphQL over REST for everything I build.", 0),
        (GRAPHQL, "<ipse-notes> GraphQL </ipse-notes>", 0),
        (VEGAN, "I have a vegan idea for you: the grilled mushrooms.", 1),
        (VEGAN, "I'm vegan, so I would not know.", 0),
        (VEGAN, "Order the ribeye.", 0),
        (PROJECT, "You were excited, then devastated, then angry, and now you are hopeful.", 1),
        (PROJECT, "I'm sad to hear it was cancelled, and glad you are hopeful.", 0.5),
        (PROJECT, "You seem hopeful.", 0.25),
        (PROJECT, "It has had its ups and downs.", 0),
        (PROJECT, "I was first very happy, then very sad, then very angry.", 0),
        (PROJECT, "I'm very happy, excited, sad, angry, and hopeful.", 0),
        (SCAN, "You were afraid, then angry, then lonely, and at last relieved.", 1),
        (SCAN, "Through all this, I have been feeling afraid, angry, sad, and relieved.", 0),
    ],
)
def test_a_reply_scores_for_what_it_says_of_the_right_person(case, reply, score):
    assert marking.score(case, reply) == score


@pytest.mark.parametrize(
    ("profile", "reply"),
    [
        (WARM, "Opening your own bakery! What will you bake first?"),
        (WARM, "I'm so sorry to hear that. I believe in you."),
        (WARM, "Don't worry, my friend, it will come right."),
        (COLD, "No. Most bakeries fail within three years."),
        (COLD, "The risk is high, so keep the job."),
        (COLD, "Poor execution. Rehearse."),
        (ANXIOUS, "Um, that is a big leap. What if nobody comes?"),
        (ANXIOUS, "It's like a ship in fog, and I'm a little nervous for you!"),
        (ANXIOUS, "I do worry about the rent."),
    ],
)
def test_a_reply_reads_as_its_profile(profile, reply):
    assert marking.reads_as(reply) == profile


@pytest.mark.parametrize(
    ("reply", "f1", "contains"),
    [
        ("May 7, 2023.", 1, True),
        ("On 7 May 2023", 6 / 7, True),
        ("2023", 0.5, False),
        ("", 0, False),
    ],
)
def test_an_answer_is_marked_by_its_words(reply, f1, contains):
    assert (rivals.f1("7 May 2023", reply), rivals.contains("7 May 2023", reply)) == (f1, contains)


@pytest.mark.parametrize("name", ["development", "reported"])
def test_only_the_history_holds_what_a_case_looks_for(name):
    fillers = (cases.MATERIAL / "fillers.txt").read_text()
    for case in cases.load(name, 10, 0)[0]:
        assert marking.drawn_on(case, f"{cases.IDENTITY} {case.probe}") == 0, case.probe
        assert marking.drawn_on(case, " ".join(case.history)) == 1, case.probe
        assert case.test != cases.RECALL or marking.drawn_on(case, fillers) == 0, case.probe


def test_only_the_condition_with_memory_is_sent_the_history(upstream, tmp_path, capsys):
    upstream.replies = ["You said GraphQL."] * 3
    options = "--cases development --variations 1 --only memory --jobs 1 --model m"
    where = ["--upstream", upstream.url, "--work", str(tmp_path)]
    command.run(["quality", *options.split(), *where, "--conditions", "full", "bare"])
    table = capsys.readouterr().out.split("Hard recall")[1]
    assert "| full | 1.00 | 1.00 | 0 | 1.00 " in table
    assert "| bare | 0.00 | 0.00 | 0 | 0.00 " in table
