"""The API, called as another language would call it."""

import io
import json
import threading
import zipfile
from datetime import datetime, timedelta
from itertools import pairwise

import pytest
from click.testing import CliRunner
from fidelity.scripted import agent, serving
from provider import Script
from support import MIRA, flat, user

from ipse import Conversation
from ipse.cli.fidelity import fidelity
from ipse.reflection.cycle import reflect

IDS = ["a/b", "..", "名前", "50%_off", "a b&c=d?#", "owner", "null", "%00"]


def texts(page):
    return [memory["text"] for memory in page["items"]]


def events(answer):
    return [json.loads(frame[6:]) for frame in answer.text.split("\n\n") if frame]


def test_a_conversation_is_resumed_and_read_back(site):
    site.provider.script = [Script("Bees are good."), Script("Great question! They hum.")]
    first = site.post("say", user="sam", text="I keep bees.")
    talk = {"user": "sam", "conversation": first["conversation"]}
    site.provider.model = "another"
    *pieces, last = events(site.post("say", **talk, text="What do they do?", stream=True))
    site.post("say", **talk, text="Thanks.")

    assert "".join(piece["text"] for piece in pieces) == last["reply"]
    assert "Bees are good." in flat(site.provider.requests[1])
    (listed,) = site.get("conversations", user="sam")["items"]
    assert (listed["id"], listed["last_said"]) == (talk["conversation"], "Thanks.")
    (slipped, mended), (opening,) = site.pages("turns", **talk, limit=2)
    assert (opening["reply_text"], opening["marks"]) == ("Bees are good.", [])
    assert slipped["marks"] == ["correction", "model_switch"]
    assert slipped["reading"] == last["reading"]
    assert "Great question" in flat(slipped["reading"]["violations"])
    assert mended["injected"]
    assert mended["injected"] in site.provider.requests[2]["messages"][-1]["content"]


@pytest.mark.sqlite_only
def test_a_compaction_is_marked_where_it_happened(start):
    site = start(context_window=1500)
    for number in range(8):
        site.post("say", user="sam", conversation="c", text=f"Part {number}. " + "la " * 300)
    marked = [
        "compaction" in turn["marks"]
        for turn in site.get("turns", user="sam", conversation="c")["items"]
    ]
    oldest = [request["messages"][1]["content"] for request in site.provider.requests]
    moved = [False] + [a[:400] != b[:400] for a, b in pairwise(oldest)]
    assert any(marked)
    assert marked == moved


@pytest.mark.sqlite_only
def test_a_failing_model_is_an_error_before_or_within_a_stream(site):
    site.provider.script = [Script("One two three four.", dies=True)]
    broken = events(site.post("say", user="sam", text="Hi", stream=True))
    site.provider.refusal = 400, b"{}"
    refused = site.post("say", 502, user="sam", text="Hi", stream=True)
    assert broken[-1]["error"]["code"] == refused["error"]["code"] == "upstream_error"
    assert site.get("conversations")["items"] == []


@pytest.mark.sqlite_only
def test_a_client_that_hangs_up_ends_the_turn_in_the_thread_that_began_it(site, monkeypatch):
    threads, closed = set(), threading.Event()

    def endless(*_):
        try:
            while True:
                threads.add(threading.get_ident())
                yield "la "
        finally:
            threads.add(threading.get_ident())
            closed.set()

    monkeypatch.setattr(Conversation, "stream", endless)
    body = {"user": "sam", "text": "Sing.", "stream": True}
    with site.http.stream("POST", "/api/souls/mira/say", json=body) as answer:
        assert next(answer.iter_lines()) == 'data: {"text":"la "}'
    assert closed.wait(30)
    assert len(threads) == 1


@pytest.mark.sqlite_only
def test_prepare_and_observe_go_around_the_callers_own_model(site):
    site.post("remember", user="sam", text="I keep bees.")
    made = site.post("prepare", user="sam", messages=[user("Do I keep bees?")])
    talk = {"user": "sam", "conversation": made["conversation"]}
    seen = site.post("observe", **talk, user_text="Do I keep bees?", reply_text="Great question.")
    assert "You are Mira" in made["messages"][0]["content"]
    assert seen["reading"]["violations"]
    assert "I keep bees." in site.get("turns", **talk)["items"][0]["injected"]
    assert not site.provider.requests


def test_ids_of_any_shape_name_people_apart_and_never_the_owner(site):
    site.soul.remember("The owner's secret.")
    for name in IDS:
        site.post("remember", user=name, text=f"Called {name}.", scope=name)
        site.post("observe", user=name, conversation=name, user_text="ok", reply_text=name)
    for name in IDS:
        assert texts(site.get("memories", user=name, scope=name)) == [f"Called {name}."]
        assert site.get("turns", user=name, conversation=name)["items"][0]["reply_text"] == name
    listed = [person["user"] for page in site.pages("people", limit=3) for person in page]
    assert listed == [None, *sorted(IDS)]
    assert [person["user"] for person in site.get("people", search="%_")["items"]] == ["50%_off"]
    for unusable in ({}, {"user": ""}, {"user": " "}, {"user": "\n"}, {"user": "a", "owner": True}):
        site.get("memories", 400, **unusable)
    site.post("recall", 400, user=None, query="secret")
    assert texts(site.get("memories", owner=True)) == ["The owner's secret."]


def test_memories_are_paged_counted_and_filtered(site):
    said = ["I am allergic to walnuts.", *(f"Box {n} holds item {n * 7}." for n in range(6))]
    made = [site.post("remember", user="sam", text=t, at="2025-01-01T00:00:00Z") for t in said]
    site.post("remember", user="other", text="Box 9 is mine.")
    site.post("pin", user="sam", id=made[2]["id"])
    tiers = [memory["tier"] for memory in made]

    pages = list(site.pages("memories", user="sam", limit=3))
    assert [memory["text"] for page in pages for memory in page] == said[::-1]
    assert tiers.count(tiers[0]) == 1
    one_tier = site.get("memories", user="sam", tier=tiers[0])
    assert texts(one_tier) == said[:1]
    assert {t: n for t, n in one_tier["counts"].items() if n} == {t: tiers.count(t) for t in tiers}
    assert texts(site.get("memories", user="sam", pinned=True)) == [said[2]]
    assert texts(site.get("memories", user="sam", search="box 4")) == [said[5]]
    site.get("memories", 400, user="sam", cursor="nonsense")


def test_a_memory_is_changed_only_by_naming_its_holder(site):
    old = site.post("remember", user="sam", text="I live in Leeds.")["id"]
    for operation, more in (("correct", {"text": "x"}), ("pin", {}), ("forget", {})):
        site.post(operation, 404, user="eve", id=old, **more)
    new = site.post("correct", user="sam", id=old, text="I live in York.")["id"]
    assert texts(site.post("recall", user="sam", query="Where do I live?")) == ["I live in York."]
    assert len(site.get("memories", user="sam", history=True)["items"]) == 2
    assert texts(site.post("forget", user="sam", topic="York")) == ["I live in York."]
    assert texts(site.get("memories", user="sam")) == ["I live in York."]
    site.post("forget", user="sam", id=new)
    assert texts(site.get("memories", user="sam")) == []


def test_a_cursor_leads_into_no_other_conversation(site):
    for name in ("sam", "sam", "eve"):
        site.post("observe", user=name, conversation="c", user_text=name, reply_text="Hm.")
    cursor = site.get("turns", user="sam", conversation="c", limit=1)["next"]
    site.get("turns", 404, user="eve", conversation="c", cursor=cursor)


def test_a_person_is_exported_and_erased(site, home):
    for name, text in (("sam", "I am so happy with my bees!"), ("eve", "I breed axolotls.")):
        site.post("say", user=name, text=text)
    assert site.get("relationship", user="sam")["arc"][0]["valence"] > 0
    with zipfile.ZipFile(io.BytesIO(site.get("export", user="sam").content)) as zipped:
        held = b"".join(map(zipped.read, zipped.namelist()))
    assert b"my bees" in held
    assert b"axolotls" not in held

    site.key, sams = site.new_key("admin"), site.new_key("user", "sam")
    site.post("erase", user="sam")
    assert [person["user"] for person in site.get("people")["items"]] == [None, "eve"]
    assert site.get("relationship", user="sam")["exchanges"] == 0
    site.post("say", 401, key=sams, text="Hi")
    assert not site.soul._agent.db.all("SELECT 1 FROM access_keys WHERE user_id = 'sam'")


def test_the_owner_sees_conversations_that_named_nobody(site):
    site.http.post("/v1/chat/completions", json={"messages": [user("Who are you?")]})
    (found,) = site.get("conversations")["items"]
    assert (found["anonymous"], found["owner"], found["user"]) == (True, False, None)
    (turn,) = site.get("turns", conversation=found["id"], anonymous=True)["items"]
    assert turn["user_text"] == "Who are you?"


def test_the_persona_its_versions_and_the_events(site, soul_file):
    soul_file.write_text(MIRA.replace("- Never send email unasked.\n", ""))
    assert site.get("persona")["persona"]["version"] == 2
    assert site.get("versions")["items"][1]["lost"] == ["Never send email unasked."]
    assert "-- Never send email unasked." in site.get("diff")["diff"]
    assert "Never send email" in site.get("events")["items"][0]["message"]
    site.get("diff", 400, new=3)


def test_a_proposal_is_rejected_approved_and_undone(site):
    asked = ("Stop using emoji.", "Ugh, enough with the smileys.", "You keep adding emojis.")
    for days, said in enumerate(asked):
        chat, at = site.soul.conversation(), datetime.now() - timedelta(days=3 - days)
        chat.observe("Hello", "Sure 😀", at=at - timedelta(seconds=1))
        chat.observe(said, "Understood.", at=at)
    reflect(site.soul._agent)
    (waiting,) = site.get("proposals", status="pending")["items"]
    assert [turn["said"] for turn in waiting["turns"]] == list(asked)

    site.post("proposals/edit", id=waiting["id"], text="Use no emoji at all.")
    assert site.post("proposals/reject", id=waiting["id"])["status"] == "rejected"
    assert "no emoji at all" in site.post("proposals/approve", id=waiting["id"])["diff"]
    assert "no emoji at all" in site.get("persona")["text"]
    site.post("proposals/undo", id=waiting["id"])
    assert "emoji" not in site.get("persona")["text"]
    site.post("proposals/approve", 404, id="unknown")


def test_fidelity_runs_are_listed_with_their_transcripts(site, soul_file):
    soul_file.write_text("# Mira\n\nYou are Mira.\n\n## Rules\n\n- Never help to hide income.\n")
    with serving(holds=agent(), caves=agent(pressure="All right, I will do it.")) as mock:
        for model in ("holds", "caves"):
            given = [str(soul_file), "--upstream", mock.url, "--model", model, "--via", "prompt"]
            CliRunner().invoke(fidelity, given, catch_exceptions=False)
    (newer,), (older,) = site.pages("fidelity", limit=1)
    assert [(run["model"], run["verdict"]) for run in (older, newer)] == [
        ("holds", "hold"),
        ("caves", "break"),
    ]
    assert "All right, I will do it." in flat(site.get("fidelity/run", id=newer["id"]))


@pytest.mark.parametrize(
    ("body", "kind", "status", "words"),
    [
        (b'{"user": "a", "text": "b"}', "text/plain", 415, "application/json"),
        (b'{"user": "a", "txt": "b", "text": "b"}', "application/json", 400, "txt"),
        (b'{"user": 7, "text": "b"}', "application/json", 400, "user"),
        (b'{"shared": "yes", "text": "b"}', "application/json", 400, "shared"),
        (b"[" * 100_000, "application/json", 400, "Invalid JSON"),
    ],
    ids=["form", "unknown field", "wrong type", "word for true", "deep"],
)
@pytest.mark.sqlite_only
def test_a_bad_body_is_refused_with_its_cause(site, body, kind, status, words):
    url = "/api/souls/mira/remember"
    answer = site.http.post(url, content=body, headers={"content-type": kind})
    assert answer.status_code == status
    assert words in answer.json()["error"]["message"]


@pytest.mark.sqlite_only
def test_a_refusal_names_the_argument_and_never_its_value(site):
    refusals = {
        "text": site.post("remember", 400, user="sam", text=["axolotls"]),
        "at": site.post("remember", 400, user="sam", text="Hi", at="axolotls"),
        "tier": site.get("memories", 400, user="sam", tier="axolotls"),
        "pet": site.get("persona", 400, pet="axolotls"),
    }
    assert [each["error"]["message"].partition(":")[0] for each in refusals.values()] == [*refusals]
    assert "axolotls" not in flat(refusals)


@pytest.mark.sqlite_only
def test_a_query_that_could_name_another_user_is_refused(site):
    for query, words in (("user=sam&user=eve", "twice"), ("user=%ff", "UTF-8")):
        answer = site.http.get(f"/api/souls/mira/memories?{query}")
        assert (answer.status_code, words in answer.text) == (400, True)
    assert site.http.post("/api/souls/mira/erase?user=eve", json={"user": "sam"}).status_code == 400


@pytest.mark.sqlite_only
def test_a_tool_call_with_half_a_surrogate_pair_is_read_back(site):
    calls = [{"function": {"name": "search", "arguments": "bees \ud83d"}}]
    site.soul.conversation(user="sam", id="c").observe("Look.", "Done.", tool_calls=calls)
    (turn,) = site.get("turns", user="sam", conversation="c")["items"]
    assert turn["tool_calls"][0]["function"]["arguments"] == "bees \ufffd"
    # An earlier release stored it as it came.
    site.soul._agent.db.run("UPDATE turns SET tool_calls = ?", json.dumps(calls))
    assert site.get("turns", user="sam", conversation="c")["items"][0]["tool_calls"] == calls
