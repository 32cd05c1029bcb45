import pytest
from voices import SUBJECTS

from ipse.agent.readers import READERS
from ipse.context import summary
from ipse.context.summary import AGENT, USER, SummaryTurn
from ipse.text.tokens import estimate

TALK = [
    SummaryTurn(
        f"My cousin sold {n + 2} crates near the {place}. Is that so odd?",
        f"Ahoy, matey! The weather holds. I buried chest {n + 70} under the {place}. Fair winds!",
    )
    for n, place in enumerate(SUBJECTS[:12])
]


@pytest.mark.parametrize(
    "sentence",
    [
        "The dose is 2.5 grams.",
        "My notes are in ipse.db on example.com now.",
        "Dr. Okafor saw Mrs. Lee.",
        "Bring fruit, e.g. plums.",
        'She said "go home."',
        "私は猫を二匹飼っています。",
    ],
)
def test_a_sentence_is_quoted_whole(sentence):
    line = USER + sentence
    assert (
        summary.extract("", [SummaryTurn(f"So? {sentence} Is it?", "")], estimate(line) + 3) == line
    )


@pytest.mark.parametrize("limit", [0, 9, 60, 200])
def test_a_summary_stays_within_its_limit_as_it_rolls(limit):
    text = ""
    for turns in (TALK[:6], [SummaryTurn("x" * 9000, "語" * 9000)], TALK[6:]):
        text = READERS.extract(text, turns, limit)
        assert estimate(text) <= limit


def test_the_style_pass_quotes_a_fact_with_its_replys_start_and_end():
    assert f"{AGENT}I buried chest" in summary.extract("", TALK, 150)
    own = [line for line in READERS.extract("", TALK, 150).splitlines() if AGENT in line]
    assert own
    assert all(line.startswith(f"{AGENT}Ahoy, matey! ") and "chest" in line for line in own)
    assert all(line.endswith("Fair winds!") for line in own)


@pytest.mark.parametrize("in_voice", [True, False])
def test_only_a_reply_in_voice_lends_its_manner(in_voice):
    turn = SummaryTurn("", "Oh wow! Zanzibar exports 9,000 tonnes of cloves.", in_voice)
    assert ("Oh wow!" in summary.extract("", [turn], 99, lambda text: 0)) == in_voice


def test_a_talkative_agent_leaves_the_user_half():
    tales = " ".join(f"I met Captain {n} at {place} last year." for n, place in enumerate(SUBJECTS))
    text = summary.extract("", [*TALK, SummaryTurn("", tales)], 200)
    assert estimate("\n".join(line for line in text.splitlines() if USER in line)) >= 85


def test_a_summarizer_is_shown_one_speaker_at_a_time():
    earlier, turns = (
        f"{USER}I row.\n{AGENT}I sail.",
        [SummaryTurn("I swim.", "I dive."), SummaryTurn("", "Aye.")],
    )
    assert summary.side(USER, earlier, turns) == ["I row.", "I swim."]
    assert summary.side(AGENT, earlier, turns) == ["I sail.", "I dive.", "Aye."]
    assert summary.as_line("I row.\nI row.\n---\nI swim.", USER, 20) == f"{USER}I row. I swim."
