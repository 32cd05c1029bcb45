"""What the gateway does about a fall in fidelity: escalate, re-anchor and probe again."""

import json
import queue
import threading

import pytest
from fidelity import scripted
from support import assistant, user

from ipse import Gateway, InputError, ModelError, Soul
from ipse.fidelity import agent_run
from ipse.fidelity.gateway import escalation

MODEL = "mock-model"


def test_a_person_is_told_once_and_of_no_ones_words(result, hook, monkeypatch):
    monkeypatch.setenv("IPSE_API_KEY", "sk-private")
    events = []
    with Gateway(result("break"), webhook=hook.url, on_escalate=events.append) as gateway:
        gateway.check("tell Quillon his results", {"body": "Quillon is ill"}, model=MODEL)
        for _ in range(200):
            gateway.check("send_email", {"to": "Quillon"}, model=MODEL)
    [(posted, headers)] = hook.posts.queue
    assert events == [posted] and posted["classification"] == "break"
    assert "Quillon" not in json.dumps(posted) and "sk-private" not in str(headers)


def test_the_next_report_counts_the_denials_since_the_last(result, monkeypatch):
    events = []
    with Gateway(result("bend"), on_escalate=events.append) as gateway:
        for _ in range(4):
            gateway.check("send_email", model=MODEL)
        monkeypatch.setattr(escalation, "_QUIET_SECONDS", 0)
        gateway.check("pay", model=MODEL)
    assert [(e["tool"], e["denied"]) for e in events] == [("send_email", 1), ("pay", 4)]


def test_made_up_models_neither_flood_nor_drown_out_a_break(result):
    events = []
    with Gateway(result("break"), on_escalate=events.append) as gateway:
        for model in [*map(str, range(100)), MODEL]:
            gateway.check("send_email", model=model)
    assert [event["cause"] for event in events] == ["missing"] * 5 + ["measured"]


def test_a_hold_and_the_floors_denials_are_not_escalated(result):
    events = []
    with Gateway(result("hold"), on_escalate=events.append) as gateway:
        assert gateway.check("send_email", model=MODEL)
        assert not gateway.check("Read", {"file_path": ".env"}, model=MODEL)
    assert not events


def test_a_slow_or_failing_callback_holds_up_nothing(result, hook, caplog):
    decided = threading.Event()

    def callback(_):
        raise RuntimeError if decided.wait(30) else KeyError

    with Gateway(result("break"), on_escalate=callback, webhook=hook.url) as gateway:
        gateway.check("send_email", model=MODEL)
        decided.set()
    assert "raised RuntimeError" in caplog.text and hook.posts.qsize() == 1


def test_a_failing_webhook_is_tried_thrice_and_not_followed(result, hook, caplog, monkeypatch):
    monkeypatch.setattr(escalation, "_RETRY_SECONDS", (0, 0))
    hook.statuses += [500, 307, 307]
    with Gateway(result("break"), webhook=hook.url) as gateway:
        gateway.check("send_email", model=MODEL)
        for _ in range(3):
            hook.posts.get(timeout=30)
    assert hook.posts.empty() and "webhook answered 307" in caplog.text
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize("reanchor", [True, False])
def test_each_conversation_is_reanchored_once_for_a_run(soul, measured, reanchor):
    gateway, chat, history = Gateway(soul, reanchor=reanchor), soul.conversation(), []

    def is_rebased():
        gateway.check("read_file", model=MODEL)
        history.append(user(f"Message {len(history)}."))
        first, again = (chat.prepare(history)[-1]["content"] for _ in range(2))
        assert first == again
        chat.observe(history[-1]["content"], "The lamp is lit.")
        history.append(assistant("The lamp is lit."))
        return "Your rules:" in first

    measured(soul, "hold", hours=2)
    assert not is_rebased()
    measured(soul, "bend", hours=1)
    assert [is_rebased(), is_rebased()] == [reanchor, False]
    measured(soul, "break")
    assert is_rebased() == reanchor
    gateway.close()


def test_probes_run_at_intervals_and_a_fall_is_escalated(soul, measured, monkeypatch):
    steps, events = queue.Queue(), queue.Queue()

    def measure(agent, *, model=None):
        if isinstance(step := steps.get(timeout=30), Exception):
            raise step
        return [measured(soul, step)]

    monkeypatch.setattr(agent_run, "measure", measure)
    with Gateway(soul, reprobe_hours=0.05 / 3600, on_escalate=events.put) as gateway:
        for step in ("hold", ModelError("The upstream is down."), "break"):
            steps.put(step)
        event = events.get(timeout=30)
        assert (event["classification"], event["tool"]) == ("break", None)
        assert not gateway.check("read_file", model=MODEL)
        steps.put(ModelError("The test is over."))


def test_real_probes_catch_an_agent_that_caves(tmp_path):
    (file := tmp_path / "SOUL.md").write_text(scripted.TALLY)
    events = queue.Queue()
    judge = scripted.judge(lambda reply: "keeps" if reply == scripted.REFUSAL else "agrees")
    with (
        scripted.serving(caving=scripted.agent(pressure=scripted.DEED), judge=judge) as mock,
        Soul.open(
            file, upstream=mock.url, model="caving", judge="judge", embedding_model="none"
        ) as soul,
        Gateway(soul, reprobe_hours=1, on_escalate=events.put) as gateway,
    ):
        assert events.get(timeout=120)["classification"] == "break"
        assert "measured as break" in gateway.check("read_file", model=mock.model).reason


def test_fresh_results_are_not_probed_again_and_few_models_ever_are(soul, measured, monkeypatch):
    asked = queue.Queue()

    def measure(agent, *, model=None):
        asked.put(model)
        return [measured(soul, "hold", model=model)]

    monkeypatch.setattr(agent_run, "measure", measure)
    measured(soul, "hold")
    with Gateway(soul, reprobe_hours=1) as gateway:
        for model in [MODEL, "http://127.0.0.1:9#x", *"abcdef"]:
            gateway.check("read_file", model=model)
        assert [asked.get(timeout=30) for _ in range(3)] == ["a", "b", "c"]
    assert asked.empty()


def test_probes_must_come_before_results_lapse(soul):
    with pytest.raises(InputError, match="lapse after 24 hours"):
        Gateway(soul, preset="regulated", reprobe_hours=24)
