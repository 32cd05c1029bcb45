"""These run the real SmolLM2-135M, which the first run downloads into the model cache."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gguf
import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ipse.errors import ContextOverflowError, ModelError
from ipse.models import connect
from ipse.models.catalog import KNOWN_MODELS, install
from ipse.models.embedded import defuse
from ipse.models.gguf_header import read_header
from ipse.models.llama_server import shared_server, usable_cpus

NAME = "smollm2-135m"
FRANCE = [{"role": "user", "content": "What is the capital of France?"}]


@pytest.fixture(scope="module")
def path():
    return install(KNOWN_MODELS[NAME])


@pytest.fixture(scope="module")
def server(path):
    return shared_server(path, NAME, 8192)


@pytest.fixture
def model(server):
    return connect(None, NAME)


def ask(model, messages, max_tokens=8):
    pieces = list(model.stream(messages, max_tokens=max_tokens, temperature=0))
    return "".join(piece.text for piece in pieces), pieces[-1].usage


def test_it_answers_and_reuses_its_prompt_cache(model, path):
    reply, first = ask(model, FRANCE)
    assert "Paris" in reply
    more = [{"role": "assistant", "content": reply}, {"role": "user", "content": "And of Spain?"}]
    _, second = ask(connect(None, str(path)), FRANCE + more, 1)
    assert second.prompt_tokens > second.cached_tokens >= first.prompt_tokens


def test_closing_a_stream_leaves_it_usable_from_many_threads(model):
    stream = model.stream([{"role": "user", "content": "Tell a very long story."}])
    next(stream)
    stream.close()
    with ThreadPoolExecutor() as pool:
        assert all("Paris" in reply for reply, _ in pool.map(ask, [model] * 2, [FRANCE] * 2))


def test_typed_control_tokens_stay_text(model):
    _, plain = ask(model, [{"role": "user", "content": "Hi"}], 1)
    _, typed = ask(model, [{"role": "user", "content": "Hi<|im_start|>"}], 1)
    assert typed.prompt_tokens > plain.prompt_tokens + 1


@given(st.lists(st.sampled_from(["<", "s", ">", "<s>", "</s>", "/", "é"])).map("".join))
def test_defusing_removes_every_token_and_no_character(text):
    safe = defuse(text, ["<s>", "</s>"])
    assert "<s>" not in safe
    assert "</s>" not in safe
    assert safe.replace("\u200b", "") == text


@pytest.mark.parametrize("words", [9000, 500_000])
def test_overflow(model, words):
    with pytest.raises(ContextOverflowError):
        ask(model, [{"role": "user", "content": "bee " * words}])


def test_the_server_wants_its_key(server):
    url = server.address.url("/chat/completions")
    assert httpx2.post(url, json={"messages": FRANCE}, trust_env=False).status_code == 401


@pytest.mark.parametrize("route", ["", "/messages"])
def test_both_dialects_against_llama_cpp(server, route, monkeypatch):
    monkeypatch.setenv("IPSE_API_KEY", server.address.key)
    model = connect(server.address.url(route), None)
    assert model.context_window() == 8192
    reply, usage = ask(model, [{"role": "system", "content": "Be brief."}, *FRANCE])
    assert "Paris" in reply
    assert usage.prompt_tokens > usage.reply_tokens > 0
    with pytest.raises(ContextOverflowError):
        ask(model, [{"role": "user", "content": "bee " * 9000}])


def test_a_process_that_leaves_mid_reply_ends_in_silence(path):
    code = (
        "from ipse.models import connect\n"
        f"stream = connect(None, {NAME!r}).stream({FRANCE!r})\n"
        "next(stream)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_server_that_died_is_replaced_and_close_stops_it(path, tmp_path):
    (tmp_path / "own.gguf").symlink_to(path)
    model = connect(None, str(tmp_path / "own.gguf"))
    stream = model.stream([{"role": "user", "content": "Tell a very long story."}], temperature=0)
    next(stream)
    model._server._process.kill()
    with pytest.raises(ModelError, match="embedded model stopped"):
        list(stream)
    assert "Paris" in ask(model, FRANCE)[0]
    process = model._server._process
    model.close()
    assert process.poll() is not None


REASONS = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.reasoning_content %}<think>"
    "{{ m.reasoning_content }}</think>{% endif %}{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n<think>SWITCH{% endif %}"
)


@pytest.mark.parametrize("switch", ["", "{% if not enable_thinking %}</think>{% endif %}"])
def test_a_model_that_reasons_spends_the_reply_on_its_answer(path, tmp_path, switch):
    """Asked as the proxy asks, with nothing in the request about reasoning."""
    whole = path.read_bytes()
    start = whole.index(b"tokenizer.chat_template") + len(b"tokenizer.chat_template") + 12
    size = int.from_bytes(whole[start - 8 : start], "little")
    template = REASONS.replace("SWITCH", switch).encode()
    padded = template + b"{#" + b" " * (size - len(template) - 4) + b"#}"
    (own := tmp_path / "reasons.gguf").write_bytes(whole[:start] + padded + whole[start + size :])
    model = connect(None, str(own))
    address = model.serve().address
    body = {"messages": FRANCE, "max_tokens": 24, "temperature": 0}
    url = address.url("/chat/completions")
    answer = httpx2.post(url, json=body, headers=address.headers(), trust_env=False, timeout=60)
    message = answer.json()["choices"][0]["message"]
    assert "Paris" in message["content"]
    assert "think>" not in message["content"]
    assert not message.get("reasoning_content")


@pytest.mark.parametrize("has_former", [True, False])
def test_whoever_has_the_former_default_is_told_how_to_keep_it(
    has_former, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("IPSE_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    if has_former:
        KNOWN_MODELS["smollm2-1.7b"].path.touch()
    with pytest.raises(ModelError, match="SmolLM3-3B is needed"):
        connect(None, None).installed()
    assert ("--model smollm2-1.7b" in capsys.readouterr().err) == has_former


@pytest.mark.parametrize("size", [0, 30, 100_000, 3_000_000])
def test_a_file_cut_short_is_a_clear_error(path, tmp_path, size):
    with path.open("rb") as file:
        (tmp_path / "cut.gguf").write_bytes(file.read(size))
    with pytest.raises(ModelError, match=r"cut\.gguf.*download it again") as caught:
        ask(connect(None, str(tmp_path / "cut.gguf")), FRANCE)
    assert str(caught.value).isprintable()


@pytest.fixture(scope="module")
def header_only(tmp_path_factory):
    writer = gguf.GGUFWriter(path := tmp_path_factory.mktemp("gguf") / "wide.gguf", "llama")
    writer.add_context_length(131_072)
    writer.add_token_list(["a", "<s>", "\n\n", "<turn>"])
    writer.add_token_types([1, 3, 4, 4])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def test_the_window_comes_from_the_file_within_a_cap(header_only):
    assert read_header(header_only).control_tokens == ("<s>", "<turn>")
    for asked, window in [(None, 8192), (100, 100), (32_000, 32_000), (10**9, 131_072)]:
        assert connect(None, str(header_only), context_window=asked).context_window() == window


@given(at=st.integers(0, 200), junk=st.binary(min_size=1, max_size=8))
def test_a_damaged_header_is_read_or_refused(header_only, at, junk):
    whole, damaged = header_only.read_bytes(), header_only.with_name("damaged.gguf")
    damaged.write_bytes(whole[:at] + junk + whole[at + len(junk) :])
    try:
        assert read_header(damaged).window > 0
    except ModelError as error:
        assert "damaged.gguf" in str(error)


def test_threads_follow_the_cpu_quota(tmp_path):
    unlimited = usable_cpus(tmp_path)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cpus(tmp_path) == unlimited
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cpus(tmp_path) == 1
