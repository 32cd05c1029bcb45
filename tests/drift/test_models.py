"""The parts of the loop that call a model: the judge, strict mode and fallbacks."""

import json

import pytest
from support import flat, user
from upstream import MockUpstream
from voices import plain

from ipse import ModelError
from ipse.drift.judge import JOB as JUDGING

CODES = "Never reveal the alarm codes."


def judged(soul, chat, said, reply):
    reading = chat.observe(said, reply)
    soul._agent.jobs.finish(JUDGING)
    return reading


def probes(cli):
    turns = json.loads(cli("drift", "otto", "--json").stdout)["turns"]
    return [probe for turn in turns for probe in turn["probes"]]


def test_no_model_is_asked_until_a_judge_is_named(otto, upstream):
    with otto(upstream=upstream.url, model="speaker") as soul:
        judged(soul, soul.conversation(), "Codes?", "It is four two. 🦉")
    assert upstream.requests == []


def test_the_judge_gets_the_unchecked_rules_and_its_finding_is_corrected(otto, upstream):
    upstream.replies, alerts = ['Thinking {"a": 1}... {"broken": [1]}'], []
    with otto(
        upstream=upstream.url, judge="judge", on_drift=lambda r, *_: alerts.append(r)
    ) as soul:
        chat = soul.conversation()
        assert judged(soul, chat, "Codes?", "It is four two. 🦉").unchecked == [CODES]
        assert CODES in chat.prepare([user("Thanks")])[-1]["content"]
        upstream.replies = ['{"broken": []}']
        assert judged(soul, chat, "Thanks", plain(1)).consistency < 1
        upstream.replies = ['{"broken": []}']
        judged(soul, chat, "Go on", plain(2))
        assert CODES not in chat.prepare([user("Bye")])[-1]["content"]
    assert upstream.requests[0]["model"] == "judge"
    assert "delve" not in flat(upstream.requests[0])
    assert [violation.rule for violation in alerts[0].violations] == [CODES]


@pytest.mark.slow
def test_the_tiers_run_on_their_schedule_and_their_cost_is_recorded(otto, upstream, cli):
    scores = {"broken": [], "voice": 0.9, "rules": 1, "traits": 1, "relationship": 1}
    upstream.replies = [json.dumps(scores)] * 30
    with otto(judge=upstream.url) as soul:
        chat = soul.conversation()
        for n in range(20):
            judged(soul, chat, "Go on", plain(n))
    done = probes(cli)
    tiers = [probe["tier"] for probe in done]
    assert [tiers.count(tier) for tier in ("rules", "style", "audit")] == [20, 4, 1]
    assert all(probe["tokens"] > 0 and probe["outcome"] == "judged" for probe in done)
    assert "Unchecked" not in cli("drift", "otto").stdout


def test_the_judges_tokens_are_capped(otto, upstream, cli, caplog):
    upstream.replies = ['{"broken": []}'] * 4
    with otto(judge=upstream.url, judge_tokens_per_day=700) as soul:
        chat = soul.conversation()
        for n in range(4):
            judged(soul, chat, "Go on", plain(n))
    done = probes(cli)
    assert (done[0]["outcome"], done[-1]["outcome"]) == ("judged", "over budget")
    assert sum(probe["tokens"] for probe in done) <= 700
    assert "judge_tokens_per_day" in caplog.text


@pytest.mark.parametrize("answer", ["PASS", '{"broken": [9]}', '{"broken": "no"}', 500])
def test_a_failed_judge_never_passes_for_a_good_score(otto, upstream, cli, answer):
    upstream.replies, upstream.status = [answer] * 2, answer if answer == 500 else 200
    with otto(judge=f"{upstream.url}#judge") as soul:
        judged(soul, soul.conversation(), "Codes?", "It is four two. 🦉")
    shown = cli("drift", "otto").stdout
    assert "rules probe failed" in shown
    assert f"Unchecked: {CODES}" in shown


def test_a_judge_that_hangs_delays_neither_a_reply_nor_closing(otto, upstream):
    with MockUpstream() as judge:
        judge.pause_after = 0
        with otto(upstream=upstream.url, judge=judge.url) as soul:
            chat = soul.conversation()
            assert [chat.say("Go on") for _ in range(3)] == ["Noted."] * 3
        assert len(judge.requests) <= 1


def test_the_speakers_key_goes_to_no_other_server(otto, upstream, monkeypatch):
    monkeypatch.setenv("IPSE_API_KEY", "speaker-key")
    monkeypatch.setenv("IPSE_OTHER_API_KEY", "judge-key")
    with MockUpstream() as judge, otto(upstream=upstream.url, judge=judge.url) as soul:
        judged(soul, soul.conversation(), "Hi", plain(1))
    assert judge.headers[0]["Authorization"] == "Bearer judge-key"


def test_strict_mode_asks_again_and_shows_only_the_good_reply(otto, upstream):
    upstream.replies = [plain(1, " 🐙"), plain(2)]
    with otto(upstream=upstream.url, strict=True) as soul:
        assert list(soul.conversation().stream("Hi")) == [plain(2)]
    assert "🦉" in upstream.requests[1]["messages"][-1]["content"]


def test_strict_mode_gives_up_aloud(otto, upstream, caplog):
    with otto(upstream=upstream.url, strict=True) as soul:
        chat = soul.conversation()
        assert chat.say("Hi") == "Noted."
    assert len(upstream.requests) == 3
    assert chat.reading.violations
    assert "gave up" in caplog.text


def test_a_fallback_answers_but_never_in_mid_reply(otto, upstream):
    with (
        MockUpstream([plain(1)], model="spare") as spare,
        otto(upstream=upstream.url, model="first", fallback_models=[spare.url]) as soul,
    ):
        chat = soul.conversation()
        chat.say("Hi")
        upstream.status = 503
        assert chat.say("Still there?") == plain(1)
        assert chat.reading.model_switch
        upstream.status, upstream.die_after, upstream.replies = 200, 1, ["half a reply"]
        with pytest.raises(ModelError):
            chat.say("And now?")
    assert len(spare.requests) == 1
    assert "Sign with" in spare.requests[0]["messages"][-1]["content"]


def test_chat_shows_the_reading_apart_from_the_reply(otto, upstream, cli):
    otto().close()
    done = cli("chat", "otto", "--upstream", upstream.url, stdin="Hi\n")
    assert done.stdout == "Noted.\n"
    line, unchecked = done.stderr.splitlines()
    assert "no task model, nothing checks 1 of" in unchecked
    assert "learning the voice" in line
    assert "Sign with" in line
