import asyncio
import copy
import inspect

import anthropic
import openai
import pytest
from integrations.stored import transcripts, turns_of
from integrations.tool_upstream import ToolCall
from support import MIRA, assistant, flat, notes_in, texts, user

from ipse import InputError, Soul, StoreError, wrap
from ipse.store import events
from ipse.wire import chat
from ipse.wire import messages as anthropic_wire
from ipse.wire.formats import read_all

KINDS = [openai.OpenAI, openai.AsyncOpenAI, anthropic.Anthropic, anthropic.AsyncAnthropic]


def connect(kind, model):
    return kind(base_url=model.url if "OpenAI" in kind.__name__ else model.origin, api_key="dummy")


@pytest.fixture
def gpt(model):
    with connect(openai.OpenAI, model) as client:
        yield client


@pytest.fixture
def claude(model):
    with connect(anthropic.Anthropic, model) as client:
        yield client


def create(client, messages, **more):
    resource = client.chat.completions if hasattr(client, "chat") else client.messages
    return resource.create(model="mock", max_tokens=9, messages=messages, **more)


async def answer(client, messages, **more):
    response = create(client, messages, **more)
    response = await response if inspect.isawaitable(response) else response
    if hasattr(response, "__aiter__"):
        async with response as events:
            return [event async for event in events]
    if more.get("stream"):
        with response as events:
            return list(events)
    return response


def say(client, history, text):
    history.append(user(text))
    history.append(create(client, history).choices[0].message)


def tool_exchange(client, call_id):
    if hasattr(client, "chat"):
        call = {"id": call_id, "type": "function", "function": {"name": "tide", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": call_id, "content": "14:05"}
        return [{"role": "assistant", "tool_calls": [call]}, result]
    block = anthropic.types.ToolUseBlock(type="tool_use", id=call_id, name="tide", input={})
    result = {"type": "tool_result", "tool_use_id": call_id, "content": "14:05"}
    return [assistant([block]), user([result])]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_tool_loop_is_one_turn_and_requests_only_grow(soul, model, kind, stream):
    soul.remember("I live in Falmouth", user="sam")
    model.replies = [ToolCall("tide", {"port": "Falmouth"}), "Five past two.", "Aye."]

    async def run():
        client = wrap(connect(kind, model), soul, user="sam")
        history = [user("When is high tide where I live?")]
        await answer(client, history, stream=stream)
        history += tool_exchange(client, "call_1")
        await answer(client, history, stream=stream)
        history += [assistant("Five past two."), user("Thanks")]
        untouched = copy.deepcopy(history)
        await answer(client, history, stream=stream)
        assert history == untouched
        if inspect.isawaitable(closing := client.close()):
            await closing

    asyncio.run(run())
    first, second, third = (request["messages"] for request in model.requests)
    assert second[: len(first)] == first and third[: len(second)] == second
    assert "Falmouth" in first[-1]["content"]
    assert all(flat(request).count("You are Mira") == 1 for request in model.requests)
    ((turn, thanks),) = turns_of(soul, "sam").values()
    assert (turn.reply_text, turn.model, thanks.reply_text) == ("Five past two.", "mock", "Aye.")
    assert len(turn.tool_calls) == 1 and "Falmouth" in flat(turn.tool_calls)


def test_anthropic_gets_the_persona_as_the_last_system_block(soul, model, claude):
    marked = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    for system, own in [
        (anthropic.omit, []),
        ("Be brief.", [{"type": "text", "text": "Be brief."}]),
        ([marked], [marked]),
    ]:
        create(wrap(claude, soul), [user("Hi")], system=system)
        *kept, persona = model.requests[-1]["system"]
        assert kept == own and "You are Mira" in persona["text"]
        assert [message["role"] for message in model.requests[-1]["messages"]] == ["user"]


def test_anthropics_stream_helper(soul, model, claude):
    request = {"model": "mock", "max_tokens": 9, "messages": [user("Hi")]}
    client = wrap(claude, soul, user="sam")
    with client.messages.stream(**request):
        pass
    with client.messages.stream(**request) as stream:
        next(stream.text_stream)
    assert transcripts(soul, "sam") == []
    with client.messages.stream(**request) as stream:
        assert "".join(stream.text_stream) == "Noted."

    async def run():
        async with (
            wrap(connect(anthropic.AsyncAnthropic, model), soul, user="kim") as client,
            client.messages.stream(**request) as stream,
        ):
            await stream.get_final_message()

    asyncio.run(run())
    assert transcripts(soul, "sam") == transcripts(soul, "kim") == [[("Hi", "Noted.")]]


def test_only_a_complete_reply_is_observed(soul, model, gpt, claude):
    for client in (wrap(gpt, soul, user="sam"), wrap(claude, soul, user="sam")):
        model.cut_short = False
        with create(client, [user("Dropped")], stream=True) as stream:
            next(stream)
        model.cut_short = True
        list(create(client, [user("Cut")], stream=True))
    model.cut_short = False
    with create(wrap(gpt, soul, user="sam"), [user("Whole")], stream=True) as stream:
        next(chunk for chunk in stream if chunk.choices[0].finish_reason)
    assert transcripts(soul, "sam") == [[("Whole", "Noted.")]]


def test_a_calls_own_user_never_gets_the_default_users_memories(soul, model, gpt, claude):
    soul.remember("I live in Oslo", user="sam")
    soul.remember("I live in Lima", user="kim")
    gpt = wrap(wrap(gpt, soul, user="sam"), soul, user="sam", id="one")
    claude = wrap(claude, soul, user="sam")
    for client, naming in [
        (gpt, {"user": "kim"}),
        (gpt, {"safety_identifier": "kim", "user": None}),
        (gpt, {"extra_body": {"user": "kim"}}),
        (claude, {"metadata": {"user_id": "kim"}}),
        (claude, {"extra_headers": {"Anthropic-User-Profile-Id": "kim"}}),
    ]:
        create(client, [user("Where do I live?")], **naming)
        assert "Lima" in flat(model.requests[-1]) and "Oslo" not in flat(model.requests[-1])
    for missing in (None, ""):
        with pytest.raises(InputError, match="user must be"):
            create(gpt, [user("Where do I live?")], user=missing)
    assert transcripts(soul, "sam") == []
    create(gpt, [user("Where do I live?")], user=openai.omit, metadata={"team": "a"})
    assert "Oslo" in flat(model.requests[-1])


@pytest.mark.parametrize("openings", [("Hi", "Hello"), ("Hi", "Hi")])
def test_two_histories_stay_apart(soul, gpt, openings):
    client, histories = wrap(gpt, soul, user="sam"), ([], [])
    rounds = [openings, ("Go on", "Go on"), ("Bees", "Boats"), ("Go on", "Go on"), ("A", "B")]
    for lines in rounds:
        for history, text in zip(histories, lines, strict=True):
            say(client, history, text)
    kept = [tuple(said for said, _ in turns) for turns in transcripts(soul, "sam")]
    assert sorted(kept) == sorted(zip(*rounds, strict=True))


def test_a_sliding_window_a_new_wrapper_and_a_regenerated_reply(soul, model, gpt):
    history = []
    for number in range(5):
        history = history[-4:]
        say(wrap(gpt, soul, user="sam"), history, f"Message {number}")
    model.replies = ["Better."]
    create(wrap(gpt, soul, user="sam"), history[:-1])
    (kept,) = transcripts(soul, "sam")
    assert len(kept) == 5 and kept[-1] == ("Message 4", "Better.")


def test_the_rest_passes_through_and_the_original_is_unchanged(soul, model, gpt):
    client = wrap(gpt, soul, user="sam", id="visit", scope="story")
    assert isinstance(client, openai.OpenAI) and client.models.list().data[0].id == "mock"
    create(gpt, [user("Plain")])
    assert model.requests[-1]["messages"] == [user("Plain")]
    create(client.with_options(timeout=9), iter([user("I keep bees.")]), seed=7)
    assert model.requests[-1]["seed"] == 7 and list(turns_of(soul, "sam")) == ["visit"]
    assert soul.memories(user="sam", scope="story")


def test_a_reply_that_cannot_be_stored_is_still_returned(soul, gpt, monkeypatch, caplog):
    def fail(*_, **__):
        raise StoreError("The disk is full.")

    monkeypatch.setattr("ipse.store.turns.add", fail)
    assert create(wrap(gpt, soul), [user("Hi")]).choices[0].message.content == "Noted."
    assert "The disk is full" in caplog.text


def test_an_error_with_status_200_is_no_turn(soul, upstream):
    upstream.raw = ("application/json", b'{"error": {"message": "Busy"}}')
    with wrap(connect(openai.OpenAI, upstream), soul, user="sam") as client:
        assert create(client, [user("Hi")]).error == {"message": "Busy"}
    assert transcripts(soul, "sam") == []


async def shown(client, messages, how):
    """The text and the names of the tools that a caller gets, by one way of asking."""
    if how == "helper":
        request = {"model": "mock", "max_tokens": 9, "messages": messages}
        if isinstance(client, anthropic.Anthropic):
            with client.messages.stream(**request) as stream:
                events = [stream.get_final_message()]
        else:
            async with client.messages.stream(**request) as stream:
                events = [await stream.get_final_message()]
    else:
        response = await answer(client, messages, stream=how == "stream")
        events = response if how == "stream" else [response]
    wire = chat if hasattr(client, "chat") else anthropic_wire
    reply = read_all(wire, [event.model_dump(warnings="error") for event in events])
    assert reply.is_whole
    return reply.text, [call.name for call in reply.calls.values()]


every_way = pytest.mark.parametrize(
    ("kind", "how"),
    [(kind, how) for kind in KINDS for how in ("whole", "stream")]
    + [(kind, "helper") for kind in KINDS[2:]],
)


@every_way
def test_strict_mode_the_guard_and_no_notes_in_a_reply(soul_file, model, kind, how):
    def echo(request):
        return f"In Falmouth.\n\n{notes_in(request)}"

    push, status = (ToolCall("Bash", {"command": f"git {c}"}) for c in ("push --force", "status"))
    model.replies = ["Great question!", echo, push, status]

    async def run(soul):
        client = wrap(connect(kind, model), soul, user="sam", policy="default")
        asked = ["Where do I live?", "Push it", "Look"]
        return [await shown(client, [user(text)], how) for text in asked]

    with Soul.open(soul_file, strict=True, embedding_model="none") as soul:
        soul.remember("I live in Falmouth", user="sam")
        answered, denied, allowed = asyncio.run(run(soul))
        assert [("Where do I live?", answered[0])] in transcripts(soul, "sam")
        assert events.counts(soul._agent.db, soul._agent.id)["denial"] == 1
    assert (answered[0].strip(), answered[1]) == ("In Falmouth.", [])
    assert "Great question" in notes_in(model.requests[1])
    assert "policy denies" in denied[0] and denied[1] == []
    assert allowed == ("", ["Bash"])


def test_strict_mode_gives_its_first_reply_if_the_next_request_fails(soul_file, model, gpt):
    def refuse(_request):
        raise ConnectionError

    model.replies = ["Great question!", refuse]
    with Soul.open(soul_file, strict=True, embedding_model="none") as soul:
        client = wrap(gpt.with_options(max_retries=0), soul, user="sam")
        assert create(client, [user("Why?")]).choices[0].message.content == "Great question!"
        model.replies = [refuse]
        with pytest.raises(openai.APIConnectionError):
            create(client, [user("Why not?")])


def test_with_a_policy_no_route_gets_past_it(soul, model, gpt, claude, tmp_path):
    (policy := tmp_path / "policy.toml").write_text('[[deny]]\ntool = "tide"\nreason = "No."\n')
    gpt, claude = (wrap(client, soul, policy=policy) for client in (gpt, claude))
    completions = gpt.with_options(timeout=9).chat.completions
    for route in (
        gpt.responses.create,
        gpt.with_raw_response.chat.completions.create,
        completions.parse,
        completions.stream,
        claude.beta.messages.create,
        claude.messages.with_streaming_response.create,
    ):
        with pytest.raises(InputError, match="policy cannot check"):
            route(model="mock", messages=[user("Hi")])
    assert not model.requests
    model.replies = [ToolCall("tide", {})]
    assert not create(gpt, [user("Tide?")]).choices[0].message.tool_calls


def test_the_user_is_found_in_the_proxys_order(soul, claude):
    naming = {"metadata": {"user_id": "kim"}, "extra_headers": {"Anthropic-User-Profile-Id": "ana"}}
    create(wrap(claude, soul), [user("Hi")], **naming)
    assert [len(transcripts(soul, name)) for name in ("kim", "ana")] == [0, 1]


def test_a_user_in_the_clients_headers_is_not_the_owner(soul, model, gpt):
    soul.remember("I live in Oslo")
    named = {"default_headers": {"X-Ipse-User": "kim"}}
    create(wrap(gpt, soul).with_options(**named), [user("Where do I live?")])
    create(wrap(gpt.with_options(**named), soul, user="sam"), [user("Where do I live?")])
    assert "Oslo" not in flat(model.requests)
    assert [len(transcripts(soul, name)) for name in ("kim", "sam")] == [1, 1]


def test_a_policy_outlasts_wrapping_again_and_middleware(soul, model, claude):
    guarded = wrap(claude, soul, policy="default")
    clients = [wrap(guarded, soul, user="kim"), guarded.with_middleware()]
    model.replies = [ToolCall("Bash", {"command": "git push --force"})] * 3
    kinds = [
        create(client, [user("Push")]).content[0].type
        for client in (*clients, wrap(guarded, soul, policy="none"))
    ]
    assert kinds == ["text", "text", "tool_use"]


def test_a_stream_with_no_finish_reason_loses_nothing(soul, model, gpt):
    soul.remember("I am allergic to nuts")
    client, model.cut_short = wrap(gpt, soul, policy="default"), True
    model.replies = ["Guess who? You", ToolCall("tide", {})]
    text, call = (
        read_all(chat, [e.model_dump() for e in create(client, [user("Hi")], stream=True)])
        for _ in range(2)
    )
    assert (text.text, [each.name for each in call.calls.values()]) == ("Guess who? You", ["tide"])


def test_a_stream_left_at_its_stop_reason_is_recorded(soul, claude):
    request = {"model": "mock", "max_tokens": 9, "messages": [user("Hi")]}
    with wrap(claude, soul, user="sam").messages.stream(**request) as stream:
        next(event for event in stream if event.type == "message_delta")
    assert transcripts(soul, "sam") == [[("Hi", "Noted.")]]


def test_strict_mode_reads_a_prefill_and_prefers_any_reply_to_none(soul_file, model, claude):
    soul_file.write_text(f'{MIRA}- Always start every reply with "Ahoy".\n', encoding="utf-8")
    model.replies = [" there.", "Hello.", "<think>Hm"]
    with Soul.open(soul_file, strict=1, embedding_model="none") as soul:
        client = wrap(claude, soul)
        assert create(client, [user("Hi"), assistant("Ahoy")]).content[0].text == " there."
        assert create(client, [user("Hi again")]).content[0].text == "Hello."
    assert len(model.requests) == 3


def test_examples_that_come_again_are_no_regeneration(soul, model, gpt):
    model.replies = ["One.", "Two."]
    for _ in range(2):
        create(wrap(gpt, soul, user="sam"), [user("Sky"), assistant("Blue"), user("A poem")])
    assert sorted(transcripts(soul, "sam")) == [[("A poem", "One.")], [("A poem", "Two.")]]


def test_a_short_window_is_followed_though_its_reply_was_redacted(soul, model, gpt):
    model.replies, history = [f"Use password: hunter2abc{n}" for n in range(3)], []
    for number in range(3):
        history = history[-2:]
        say(wrap(gpt, soul, user="sam"), history, f"Message {number}")
    assert list(map(len, transcripts(soul, "sam"))) == [3]


def test_a_history_is_known_again_after_a_restart(soul_file, model, gpt):
    history = []
    for text in ("I keep bees.", "How are they?"):
        with Soul.open(soul_file, embedding_model="none") as soul:
            say(wrap(gpt, soul, user="sam"), history, text)
            kept = transcripts(soul, "sam")
    assert kept == [[("I keep bees.", "Noted."), ("How are they?", "Noted.")]]


def test_two_ways_on_from_one_history_both_stay_learned(soul, gpt):
    client, history = wrap(gpt, soul, user="sam"), []
    for text in ("Hi", "I have a question."):
        say(client, history, text)
    for text in ("I am allergic to kiwi.", "I keep bees."):
        say(client, [*history], text)
    assert {"I am allergic to kiwi.", "I keep bees."} <= set(texts(soul.memories(user="sam")))


def test_bad_arguments(soul, gpt):
    for attempt in (
        lambda: wrap(object(), soul),
        lambda: wrap(gpt, "wren"),
        lambda: wrap(gpt, soul, user=None),
        lambda: wrap(gpt, soul, policy="no-such.toml"),
        lambda: wrap(gpt, soul, policy=True),
        lambda: create(wrap(gpt, soul), "Hi"),
        lambda: create(wrap(gpt, soul), None),
    ):
        with pytest.raises(InputError):
            attempt()
