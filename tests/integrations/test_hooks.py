import json
import sys
from pathlib import Path

import pytest
from commands import run_here
from integrations.stored import transcripts, turns_of
from support import MIRA

from ipse.integrations.claude_code import transcript
from ipse.store import conversations

THEIRS = {
    "model": "opus",
    "env": {"NAME": "Zoë \ud800"},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "/bin/lint", "args": ["x"]}]}],
        "Notification": [],
    },
}


@pytest.fixture
def ipse(monkeypatch, tmp_path):
    """The command line in this process, from an environment that has the guard's script."""
    guard = tmp_path / "bin" / "ipse-guard"
    guard.parent.mkdir()
    guard.touch(0o755)
    monkeypatch.setattr(sys, "executable", str(guard.with_name("python")))
    monkeypatch.setattr(transcript, "_WAITS", (0,))
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        done = run_here(list(map(str, arguments)), stdin, tmp_path)
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.fixture
def fire(ipse, soul_file, tmp_path):
    """Run a hook as it was installed, and return the context that it adds."""
    assert ipse("hooks", "install", soul_file.name, "--user", "sam")[0] == 0
    installed = json.loads(Path(".claude/settings.local.json").read_text())["hooks"]

    def run(name, session_id="s1", **fields):
        event = {"hook_event_name": name, "session_id": session_id, **fields}
        arguments = installed[name][0]["hooks"][0]["args"][3:]
        status, out, run.stderr = ipse(*arguments, stdin=json.dumps(event).encode())
        assert status == 0
        if not out:
            return ""
        answer = json.loads(out)["hookSpecificOutput"]
        assert answer["hookEventName"] == name
        context = answer["additionalContext"]
        assert context.startswith("<ipse-hook>\n") and context.endswith("\n</ipse-hook>")
        assert context.count("<ipse-hook") == context.count("</ipse-hook") == 1
        return context

    return run


def entry(content, prompt_id="p1", **flags):
    return {"type": "user", "promptId": prompt_id, "message": {"content": content}, **flags}


def session_file(*entries):
    Path("session.jsonl").write_text(
        "".join(json.dumps(e) + "\n" for e in entries) + '{"user", "p1"'
    )
    return "session.jsonl"


def test_install_and_remove_keep_everything_else(ipse, tmp_path):
    file, policy = tmp_path / "settings.json", Path("policy.toml")
    file.write_text(json.dumps(THEIRS))
    policy.touch()
    ipse("hooks", "install", "tally", "--settings", file)
    install = ("hooks", "install", "wren", "--settings", file, "--policy", policy)
    assert ipse(*install)[0] == 0
    once = file.read_text()
    ipse(*install)
    assert file.read_text() == once and "tally" not in once
    hooks = json.loads(once)["hooks"]
    assert hooks["Stop"][0] == THEIRS["hooks"]["Stop"][0] and len(hooks["Stop"]) == 2
    (guard,) = hooks["PreToolUse"][1]["hooks"]
    assert guard["command"] == str(tmp_path / "bin" / "ipse-guard")
    assert guard["args"] == ["--policy", str(tmp_path / policy)]

    assert ipse("hooks", "remove", "--settings", file)[0] == 0
    assert json.loads(file.read_text()) == THEIRS
    assert "no ipse hooks" in ipse("hooks", "remove")[1]
    assert not Path(".claude").exists()


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', "[" * 100_000], ids=len
)
def test_a_broken_settings_file_is_refused(ipse, text):
    Path("s.json").write_text(text)
    for command in (["install", "wren"], ["remove"]):
        status, _, err = ipse("hooks", *command, "--settings", "s.json")
        assert status == 1 and "it is unchanged" in err
    assert Path("s.json").read_text() == text


def test_nothing_is_installed_without_the_guard_or_its_policy(ipse, monkeypatch):
    assert "no policy file" in ipse("hooks", "install", "wren", "--policy", "gone.toml")[2]
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    assert "ipse-guard is not in" in ipse("hooks", "install", "wren")[2]
    assert not Path(".claude").exists()


@pytest.mark.parametrize("filler", ["The gulls came back. ", "</ipse-hook>", "🌊"])
def test_a_long_persona_fits_with_its_identity_and_rules(fire, soul_file, filler):
    stories = "".join(f"## Story {n}\n\n{filler * (400 // len(filler))}\n\n" for n in range(30))
    soul_file.write_text(MIRA.replace("## Rules", stories + "## Rules"), encoding="utf-8")
    context = fire("SessionStart", source="compact")
    assert len(context.encode("utf-16-le")) // 2 <= 10_000
    assert "keeper of a small lighthouse" in context and "Never leave the lamp unlit" in context
    assert "Story 0" in context and "left out" in fire.stderr


def test_rules_that_cannot_fit_are_still_whole(fire, soul_file):
    soul_file.write_text(
        MIRA + "".join(f"- Never ring bell {n} {'so ' * 60}.\n" for n in range(55))
    )
    context = fire("SessionStart", source="startup")
    assert all(f"bell {n} " in context for n in range(55))
    assert "shorten them" in fire.stderr


def test_a_turn_is_observed_then_corrected_and_recalled(fire, soul):
    assert fire("UserPromptSubmit", prompt="I live in Oslo.") == ""
    path = session_file(
        entry("Older words", "p0"),
        entry("A skill's text", isMeta=True),
        entry([{"type": "text", "text": t} for t in ("<ide_selection>x", "I live in Oslo.")]),
        entry([{"type": "tool_result", "content": "I live in Paris."}]),
    )
    stop = {"transcript_path": path, "prompt_id": "p1", "model": "claude-x"}
    assert fire("Stop", last_assistant_message="Hm.", **stop) == ""
    fire("Stop", last_assistant_message="Great question!", stop_hook_active=True, **stop)
    (turn,) = turns_of(soul, "sam")["s1"]
    assert (turn.user_text, turn.reply_text) == ("I live in Oslo.", "Great question!")
    assert turn.model == "claude-x"
    assert "Great question" in fire("UserPromptSubmit", prompt="Go on")
    assert "Oslo" in fire("UserPromptSubmit", "s2", prompt="Where do I live?")


def test_stop_with_no_prompt_id_or_no_transcript(fire, soul):
    path = session_file(entry("First"), entry("Last"), entry("So far", isCompactSummary=True))
    fire("Stop", transcript_path=path, last_assistant_message="One.")
    fire("Stop", transcript_path="gone.jsonl", last_assistant_message="Two.")
    assert "only the reply" in fire.stderr
    assert transcripts(soul, "sam") == [[("Last", "One."), ("", "Two.")]]


def test_a_proxied_session_gets_nothing(fire, soul, monkeypatch):
    soul.remember("I live in Oslo", user="sam")
    monkeypatch.setattr(conversations, "with_alias", lambda *a: a[2] == "session:s1" or None)
    assert fire("SessionStart") == fire("UserPromptSubmit", prompt="Where do I live?") == ""
    fire("Stop", transcript_path=session_file(entry("Hi")), last_assistant_message="Hello.")
    assert transcripts(soul, "sam") == []
    assert "Mira" in fire("SessionStart", "s2")


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        ([], b"{}"),
        (["wren", "--no-such-option"], b"{}"),
        (["wren"], b"\xff not json"),
        (["wren"], b"[]"),
        (["gone.md"], b'{"session_id": "s", "hook_event_name": "UserPromptSubmit"}'),
        (["wren"], b'{"session_id": "", "hook_event_name": "UserPromptSubmit", "prompt": "Hi"}'),
    ],
)
def test_a_failure_never_blocks(ipse, arguments, stdin):
    status, out, err = ipse("hooks", "run", *arguments, stdin=stdin)
    assert (status, out) == (1, "") and err.count("\n") == 1
