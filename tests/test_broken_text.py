"""Half a surrogate pair or a NUL, in any string that a door is given, is mended or refused."""

import json
import random

import pytest
from api.site import running
from provider import Script
from support import NOTES_CLOSE, NOTES_OPEN, assistant, user

import ipse
from ipse import InputError, Soul
from ipse.affect import appraise_words
from ipse.drift.feedback import read_feedback
from ipse.drift.rules import compile_rule
from ipse.integrations import mcp_server
from ipse.store import events

BROKEN, MENDED = "\ud83d\0", "\ufffd\ufffd"
SAID = "My sister keeps bees in Oslo. I am so glad about it! Please be brief."
REPLY = "The lamp is lit, and the sea is calm tonight. Tell me more of her hives, if you like."
NOTES = f"{NOTES_OPEN}\nThey keep bees.\n{NOTES_CLOSE}"
HISTORY = [
    {"role": "system", "content": "Be kind.\n\nBe brief."},
    user(f"<ipse-summary>\nBees.\n</ipse-summary>\n\n{SAID}\n\n{NOTES}"),
    assistant(REPLY),
    user([{"type": "text", "text": SAID}]),
]
CALL = {"id": "c", "type": "function", "function": {"name": "tide", "arguments": '{"at": "noon"}'}}
WHO = {"user": "sam", "scope": "bees"}
CHAT = WHO | {"conversation": "c"}


def damaged(value, seed=0):
    """Copies of `value`, in each of which one string is broken at a random place."""
    if isinstance(value, str):
        place = random.Random(seed).randint(0, len(value))
        yield value[:place] + BROKEN + value[place:]
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from (value | {key: each} for each in damaged(item, seed + 1))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ([*value[:at], each, *value[at + 1 :]] for each in damaged(item, seed + at))


def failures(soul):
    agent = soul._agent
    return [e.message for e in events.recent(agent.db, agent.id, 99) if e.kind == "failure"]


@pytest.fixture
def site(soul_file):
    with running(soul_file, strict=1) as site:
        yield site
        site.soul.consolidate()
        assert failures(site.soul) == []


def post(site, path, body):
    headers = {"content-type": "application/json"}
    return site.http.post(path, content=json.dumps(body), headers=headers)


def test_the_instruments_read_it_as_mended():
    voice = ipse.Voice.learn(f"{n}. {REPLY} {BROKEN}" for n in range(6))
    instruments = [ipse.appraise, appraise_words, read_feedback, compile_rule, voice.distance]
    for text in (each for seed in range(4) for each in damaged(f"{SAID} {REPLY}", seed)):
        for instrument in instruments:
            assert instrument(text) == instrument(text.replace(BROKEN, MENDED))
    claim = "Bees make honey {}."
    broken, mended = claim.format(BROKEN), claim.format(MENDED)
    assert ipse.judge_stance(broken, broken) == ipse.judge_stance(mended, mended)


def test_the_library_stores_it_as_mended(soul, upstream):
    upstream.replies.append(REPLY + BROKEN)
    chat = soul.conversation(user="sam")
    assert chat.say(SAID + BROKEN) == REPLY + MENDED
    assert soul.remember(f"I sail {BROKEN}.", user="sam").text == f"I sail {MENDED}."
    assert MENDED in soul.recall(f"sail {BROKEN}", user="sam")[0].text
    assert chat.prepare([user(f"Bees? {BROKEN}")])[-1]["content"].startswith(f"Bees? {BROKEN}")
    chat.observe(f"Bees? {BROKEN}", REPLY, tool_calls=[{BROKEN: BROKEN}])
    for call in (soul.pin, soul.forget):
        with pytest.raises(InputError):
            call(BROKEN, user="sam")
    soul.consolidate()
    assert failures(soul) == []


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("chat/completions", {"messages": [*HISTORY, assistant("The")]}),
        ("chat/completions", {"messages": [user(SAID), assistant("") | {"tool_calls": [CALL]}]}),
        ("messages", {"system": "Be kind.", "messages": HISTORY[1:], "max_tokens": 99}),
        ("responses", {"instructions": "Be kind.", "input": SAID, "previous_response_id": "r"}),
    ],
)
def test_the_proxy_relays_it_as_it_came(site, path, body):
    for each in damaged(body | {"model": "m", "user": "sam"}):
        answer = post(site, f"/v1/{path}", each)
        assert answer.status_code in (200, 400), answer.text
        if answer.status_code == 200:
            assert json.dumps(BROKEN)[1:-1] in json.dumps(site.provider.requests[-1])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", ["chat/completions", "messages", "responses"])
def test_a_reply_that_holds_it_is_kept(site, path, stream):
    calls = [(f"tide{BROKEN}", {BROKEN: BROKEN}), ("Bash", {"command": f"rm -rf / {BROKEN}"})]
    site.provider.script = [Script(REPLY + BROKEN), Script(REPLY + BROKEN, calls)]
    for name in ("words", "calls"):
        body = {"model": "m", "user": name, "stream": stream, "max_tokens": 99}
        body["input" if path == "responses" else "messages"] = [user(SAID)]
        assert post(site, f"/v1/{path}", body).status_code == 200
        (known,) = site.get("conversations", user=name)["items"]
        (turn,) = site.get("turns", user=name, conversation=known["id"])["items"]
        assert turn["reply_text"] == REPLY + MENDED


def test_the_api_mends_or_refuses_it(site):
    operations = {
        "say": CHAT | {"text": SAID, "model": "m"},
        "prepare": CHAT | {"messages": HISTORY},
        "observe": CHAT | {"user_text": SAID, "reply_text": REPLY, "tool_calls": [CALL]},
        "remember": WHO | {"text": SAID, "speaker": "Sam"},
        "recall": WHO | {"query": SAID},
        "correct": {"id": site.soul.remember(SAID, user="sam").id, "text": SAID, "user": "sam"},
        "forget": WHO | {"topic": "bees"},
    }
    for operation, body in operations.items():
        path = f"/api/souls/{site.name}/{operation}"
        assert post(site, path, body).status_code == 200
        for each in damaged(body):
            assert post(site, path, each).status_code in (200, 400), each


def test_the_mcp_tools_mend_it(soul):
    tools = mcp_server._Tools(soul._agent, "sam", None)
    tools.remember(f"I sail {BROKEN}.")
    tools.observe(SAID + BROKEN, REPLY + BROKEN)
    assert f"I sail {MENDED}." in str(tools.recall(f"sail {BROKEN}"))


@pytest.mark.parametrize("name", ["UserPromptSubmit", "Stop"])
def test_a_hook_mends_or_refuses_it(cli, soul_file, tmp_path, name):
    cli("config", soul_file, "embedding_model", "none")
    entry = {"type": "user", "promptId": "p", "message": {"content": SAID + BROKEN}}
    (tmp_path / "session.jsonl").write_text(json.dumps(entry))
    fixed = {"hook_event_name": name, "transcript_path": "session.jsonl", "prompt_id": "p"}
    for each in damaged({"session_id": "s", "prompt": SAID, "last_assistant_message": REPLY}):
        ok = BROKEN not in each["session_id"]
        done = cli("hooks", "run", soul_file, stdin=json.dumps(fixed | each), ok=ok)
        assert not done.stderr if ok else "session_id must be" in done.stderr


def test_a_card_that_holds_it_opens_and_talks(tmp_path, upstream):
    lore = {"entries": [{"keys": ["bees"], "content": "Bees swarm.", "enabled": True}]}
    texts = ("description", "first_mes", "mes_example", "post_history_instructions")
    card = dict.fromkeys(texts, f"Never swear. {REPLY}") | {"name": "Ada", "character_book": lore}
    for number, data in enumerate(damaged(card)):
        file = tmp_path / f"{number}.json"
        file.write_text(json.dumps({"spec": "chara_card_v2", "data": data}))
        with Soul.open(file, upstream=upstream.url, embedding_model="none") as soul:
            soul.conversation().observe(SAID, REPLY)
            assert json.dumps(
                soul.conversation().prepare([user(SAID)]), ensure_ascii=False
            ).encode()


def test_a_log_that_holds_it_is_audited(cli, soul_file, tmp_path):
    rows = [user(SAID + BROKEN), assistant(f"{REPLY} {BROKEN}") | {"model": BROKEN}]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ((reading,),) = json.loads(cli("audit", soul_file, "log.jsonl", "--json").stdout)
    assert reading["violations"] == []
