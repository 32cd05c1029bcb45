import json
import os
import re
import signal
import subprocess
import sys

import pytest
from support import flat
from upstream import MockUpstream


@pytest.mark.own_process
def test_piped_chat_is_one_turn_per_line_and_can_be_resumed(cli, soul_file, upstream):
    upstream.replies = ["First \x1b[2Jreply.", "Second reply."]
    chat = ("chat", soul_file, "--upstream", upstream.url, "--user", "sam")
    assert cli(*chat, stdin="\ufeffOne\r\n\nTwo\n").stdout == "First [2Jreply.\nSecond reply.\n"
    cli(*chat, "--resume", stdin="Three")
    said = [m["content"] for m in upstream.requests[-1]["messages"] if m["role"] == "user"]
    assert said == ["One", "Two", "Three"]


def test_prompt_shows_exactly_what_chat_sends(cli, soul_file, upstream):
    cli("config", soul_file, "upstream", upstream.url)
    cli("chat", soul_file, stdin="I keep bees.\n")
    shown = json.loads(cli("prompt", soul_file, "How are my bees?", "--json").stdout)
    cli("chat", soul_file, stdin="How are my bees?\n")
    assert shown == upstream.requests[-1]["messages"]
    assert "I keep bees." in flat(shown)


def test_new_list_and_show(cli):
    cli("new", "Ivo", "--trait", "openness=0.9", "--rule", "Never guess.", "--value", "care")
    assert "exists already" in cli("new", "Other", ok=False).stderr
    assert [agent["soul"] for agent in json.loads(cli("list", "--json").stdout)] == ["ivo"]
    shown = json.loads(cli("show", "ivo", "--json").stdout)
    assert (shown["name"], shown["ocean"]["openness"], shown["values"]) == ("Ivo", 0.9, ["care"])
    assert "- Never guess." in cli("show", "SOUL.md").stdout


def test_config_lists_only_what_can_be_stored(cli):
    cli("config", "wren", "alpha", "0.5")
    listed = json.loads(cli("config", "wren").stdout)
    assert (listed["alpha"], "on_drift" in listed) == (0.5, False)
    cli("config", "wren", "alpha", "--reset")
    assert cli("config", "wren", "alpha").stdout == "0.3\n"


def test_times_in_json_are_iso_8601_with_a_zone(cli, soul):
    soul.conversation(id="c").observe("I keep bees.", "Noted.")
    soul._agent.notices.tell("failure", "A test.")
    for command in (
        *("history mira", "history mira c", "events mira"),
        *("persona history mira", "memory list mira"),
    ):
        at = json.loads(cli(*command.split(), "--json").stdout)[0]["at"]
        assert re.fullmatch(r"[\d-]{10}T[\d:.]{8,}[+-]\d\d:\d\d", at), command


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (None, ["chat", "gone.md"], "no file"),
        (b"", ["chat", "given"], "empty"),
        (bytes(range(256)) * 8, ["chat", "given"], "binary"),
        (None, ["new", "Ivo", "--trait", "openness=1.5"], "openness"),
        (None, ["chat", "wren", "--user", ""], "user"),
        (None, ["chat", "wren", "--modle", "x"], "--model"),
        (None, ["config", "wren", "upstream", "nonsense"], "URL"),
        (None, ["config", "wren", "--reset"], "NAME"),
        (None, ["config", "wren", "alpha", "0.5", "--reset"], "no VALUE"),
        (None, ["persona", "restore", "wren", "9"], "no version 9"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, content, arguments, cause):
    if content is not None:
        (tmp_path / "given").write_bytes(content)
    (line,) = cli(*arguments, stdin="Hi\n", ok=False).stderr.splitlines()
    assert cause in line


def test_a_refused_key_and_a_dead_upstream_get_one_line(cli, monkeypatch):
    monkeypatch.setenv("IPSE_API_KEY", "sk-wrong-key")
    with MockUpstream() as upstream:
        upstream.status = 401
        chat = ("chat", "wren", "--upstream", upstream.url, "--model", "m")
        (refused,) = cli(*chat, stdin="Hi\n", ok=False).stderr.splitlines()
    (dead,) = cli(*chat, stdin="Hi\n", ok=False).stderr.splitlines()
    assert "IPSE_API_KEY" in refused
    assert "sk-wrong-key" not in refused
    assert "127.0.0.1" in dead


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_ctrl_c_stops_the_reply_and_the_chat_goes_on(soul_file, upstream):
    upstream.replies, upstream.pause_after = ["endless talk here", "Back."], 1
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "ipse", "chat", soul_file, "--upstream", upstream.url]
    process = subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)

    def expect(*texts):
        seen = b""
        while not all(text in seen for text in texts):
            seen += os.read(ours, 4096)

    try:
        expect(b"you> ")
        os.write(ours, b"Talk\n")
        expect(b"Mira> endless")
        process.send_signal(signal.SIGINT)
        expect(b"Stopped", b"you> ")
        upstream.resume.set()
        os.write(ours, b"Again\n")
        expect(b"Mira> Back.", b"you> ")
        os.write(ours, b"/quit\n")
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
    assert "endless" not in flat(upstream.requests[-1])


@pytest.mark.sqlite_only
def test_import_and_help_load_nothing_heavy_and_touch_no_file(home):
    program = """
import sys, ipse
assert not [name for name in sys.modules if name.startswith("ipse.")]
from ipse.cli import ipse
ipse(["--help"], standalone_mode=False)
print(*sorted(sys.modules))
"""
    shown = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "Talk to an agent." in shown
    assert not {"sqlite3", "numpy", "httpx2", "xllamacpp", "ipse.soul"} & set(shown.split())
    assert not home.exists()


@pytest.mark.own_process
def test_the_embedded_model_answers_a_chat(cli):
    assert cli("chat", "wren", "--model", "smollm2-135m", stdin="Say hello.\n").stdout.strip()
