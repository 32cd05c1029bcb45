"""Policy files, the shapes of tool calls, and the guard's own files. No command is ever run."""

import json
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ipse.guard
from ipse.guard.policy import OWN_FILES, PolicyError, load

EXAMPLE = """[[deny]]
tool = "Bash"
command = "git push --force"
reason = "No force pushes"
[[deny]]
path = "**/.env"
"""
DEFAULT = load(None)
PUSH = "git push --force"


@pytest.fixture
def policy_of(tmp_path):
    def make(text=EXAMPLE, encoding="utf-8"):
        file = tmp_path / "conf" / "policy.toml"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(text.encode(encoding))
        return load(str(file))

    return make


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_every_key_given_must_match(policy_of, encoding):
    policy = policy_of(EXAMPLE.replace("\n", "\r\n"), encoding)
    assert policy.denial("Bash", {"command": PUSH}) == "No force pushes"
    assert policy.denial("other", {"command": PUSH}) is None
    assert policy.denial("Bash", {"command": "git --force push"}) is None
    assert "**/.env" in policy.denial("Read", {"file_path": ".env"})


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[[deny]",
        "[deny]\ntool = 'a'",
        "[[allow]]\ntool = 'a'",
        "deny = [1]",
        "[[deny]]",
        "[[deny]]\nreason = 'a'",
        "[[deny]]\ncomand = 'a'",
        "[[deny]]\ncommand = ' '",
        "[[deny]]\ncommand = ['a']",
        "[[deny]]\ncommand = 'a | b'",
        "[[deny]]\ncommand = 'a \"b'",
        "[[deny]]\ntool = 3",
        "[[deny]]\npath = '" + "{a,b}" * 30 + "'",
        "deny = " + "[" * 5000,
        "#" * 1_000_001,
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_policy_is_one_line_of_error(policy_of, text):
    with pytest.raises(PolicyError, match=r"\A.*policy\.toml.*\Z"):
        policy_of(text)


@pytest.mark.parametrize(
    ("saved", "encoding", "cause"),
    [
        ("```toml\ndeny = []\n```", "utf-8", "correct the line '```toml'"),
        ("deny =\xa0[]", "utf-8", r"correct the line 'deny =\\xa0"),
        ("deny = []\n# Zoé", "cp1252", "line 2 is not UTF-8"),
    ],
)
def test_a_policy_saved_wrongly_names_the_line(policy_of, saved, encoding, cause):
    with pytest.raises(PolicyError, match=cause):
        policy_of(saved, encoding)


@pytest.mark.parametrize("stated", ["é", "e\u0301"])
@pytest.mark.parametrize("called", ["é", "e\u0301"])
def test_an_accent_matches_in_either_form(policy_of, stated, called):
    rules = f"[[deny]]\rpath = 'caf{stated}.txt'\r[[deny]]\rcommand = 'drop caf{stated}'\r"
    assert policy_of(rules).denial("Read", {"file_path": f"/menu/caf{called}.txt"})
    assert policy_of(rules).denial("Bash", {"command": f"drop caf{called}"})
    assert policy_of(rules).denial("Read", {"file_path": "/menu/cafe.txt"}) is None


def test_an_ascii_locale_changes_no_decision(tmp_path):
    (tmp_path / "café").mkdir()
    (tmp_path / "café" / "clé").touch()
    (file := tmp_path / "policy.toml").write_text("[[deny]]\npath = 'clé'\nreason = 'No'", "utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    def answer(command):
        event = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(tmp_path)}
        guard = [sys.executable, "-m", "ipse.guard", "--policy", file]
        done = subprocess.run(guard, input=json.dumps(event).encode(), env=locale, stderr=PIPE)
        return done.returncode, done.stderr

    assert answer("cat café/menu") == (0, b"")
    assert answer("cat café/c*") == (2, b"No\n")


@pytest.mark.parametrize("name", ["missing.toml", ".", "a\0b"])
def test_a_policy_that_is_no_file(tmp_path, name):
    with pytest.raises(PolicyError):
        load(f"{tmp_path}/{name}")


@pytest.mark.parametrize(
    ("rule", "command", "denied"),
    [
        ("rm -rf", "rm -fr a", True),
        ("rm -rf", "rm -r a -vf", True),
        ("rm -r -f", "rm -fr a", True),
        ("rm -rf", "rm -r a; ls -f", False),
        ("rm -rf /", "rm -fr //", True),
        ("rm -rf /", "rm -rf /*", True),
        ("rm -rf /", "rm -rf /tmp/a", False),
        ("rm -rf ~", "rm -rf $HOME/", True),
        ("find -name", "find . -newermt a", False),
        ("echo secret", "sudo echo a secret", True),
        ("npm --tag", "npm publish --tag=next", True),
        ('psql "drop it"', "psql -c 'drop it'", True),
        ("curl", "grep curl notes", False),
    ],
)
def test_command_words(policy_of, rule, command, denied):
    policy = policy_of(f"[[deny]]\ncommand = '{rule}'")
    assert bool(policy.denial("Bash", {"command": command})) is denied


@pytest.mark.parametrize(
    ("glob", "path", "denied"),
    [
        ("/srv/*", "/srv/a", True),
        ("/srv/*", "/srv/a/b", False),
        ("/srv/**", "/srv", True),
        ("/srv/**/k?y", "../a/b/KEY", True),
        ("/srv/**", "/srv/../opt", False),
        ("/srv/**", "/srv2/a", False),
        ("/srv/a b", "file:///srv/a%20b", True),
        ("*.{pem,key}", "a/b.key", True),
        ("~/keys/**", "$HOME/keys/a", True),
        ("C:/keys/**", "c:\\Keys\\a", True),
        ("**/.env", "a/../" * 2000 + ".env", True),
        ("**/.env", "my.env", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_path_globs(policy_of, glob, path, denied):
    policy = policy_of(f"[[deny]]\npath = '{glob}'")
    assert bool(policy.denial("Read", {"file_path": path}, "/srv/app")) is denied


@pytest.mark.parametrize("command", ["cat link", "cat .e*", "cat deep/../.env", "cat l?nk"])
def test_links_and_wildcards_are_followed(policy_of, tmp_path, command):
    (tmp_path / "real/sub").mkdir(parents=True)
    (tmp_path / "real/.env").touch()
    (tmp_path / "link").symlink_to("real/.env")
    (tmp_path / ".elink").symlink_to("real/.env")
    (tmp_path / "deep").symlink_to("real/sub")
    policy = policy_of("[[deny]]\npath = 'real/.env'")
    assert policy.denial("Bash", {"command": command}, str(tmp_path))
    assert policy.denial("Bash", {"command": "cat '.e*' real/*"}, str(tmp_path)) is None


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("exec_command", {"cmd": PUSH}),
        ("run", {"script": f"ls\n{PUSH}"}),
        ("shell", {"command": ["bash", "-lc", PUSH]}),
        ("shell", {"command": [PUSH]}),
        ("shell", {"action": {"commands": ["ls", PUSH]}}),
        ("spawn", {"command": "git", "args": ["push", "--force"]}),
        ("write_stdin", {"chars": PUSH + "\n"}),
        ("shell", json.dumps({"command": PUSH})),
        ("shell", json.dumps(json.dumps({"command": PUSH}))),
        ("shell", PUSH),
        ("custom", f"it's time:\n{PUSH}"),
        ("shell", {"command": "cat credentials", "workdir": "~/.aws"}),
        ("anything", {"files": [{"where": "a/.env"}]}),
        ("anything", {"files": {"a/.env": "A=1"}}),
        ("python", {"code": "open('.env')\n"}),
        ("apply_patch", "*** Begin Patch\n*** Update File: .env\n+A\n*** End Patch"),
        ("apply_patch", {"command": "*** Begin Patch\n*** Add File: .env\n+it's\n*** End Patch"}),
        ("edit", {"diff": "--- a/.env\t2020\n+++ b/.env\n@@\n+A"}),
        ("Bash", {"command": "git apply <<E\n--- a/.env\n+++ b/.env\nE"}),
    ],
)
def test_calls_of_any_client(tool, arguments):
    assert DEFAULT.denial(tool, arguments).startswith(("No force", "Environment", "Stored"))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("clock", ""),
        ("clock", "{}"),
        ("clock", None),
        ("notes", "It's a fine day (mostly"),
        ("search", {"query": f"why is {PUSH} bad?", "limit": 3}),
        ("Write", {"file_path": ".gitignore", "content": ".env"}),
        ("Grep", {"pattern": ".env", "path": "src"}),
        ("Read", {"file_path": "~/.claude/settings.json"}),
        ("shell", {"command": ["git", "commit", "-m", PUSH]}),
        ("apply_patch", f"*** Begin Patch\n*** Add File: a.md\n+{PUSH}\n*** End Patch"),
    ],
)
def test_harmless_calls(tool, arguments):
    assert DEFAULT.denial(tool, arguments) is None


def test_what_cannot_be_understood_is_denied():
    loop = []
    loop.append(loop)
    for arguments, why in [
        ('{"command": "ls', "not valid JSON"),
        ('{"command": "a", "command": "b"}', "repeated"),
        ('{"a":' * 100_000, "nested"),
        (loop, "nested"),
        ({"command": 3}, "neither text"),
        ({"a": b"b"}, "bytes"),
        ({"content": "a" * 8_000_001}, "8,000,000 characters"),
        ({"a": [0] * 100_001}, "100,000 words"),
    ]:
        assert why in DEFAULT.denial("Bash", arguments)


KEYS = st.sampled_from(["command", "args", "cwd", "path", "code"]) | st.text(max_size=5)
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.sampled_from(["Bash", "delete", ""]), VALUES, st.none() | st.text(max_size=5))
def test_any_arguments_get_a_verdict(tool, arguments, cwd):
    assert "guard failed" not in (DEFAULT.denial(tool, arguments, cwd) or "")


CHANGES = """echo > conf/policy.toml
echo a | sudo tee -a conf/policy.toml
cd conf && sed -Ei s/a/b/ policy.toml
cp /tmp/policy.toml conf
cp -t conf /tmp/policy.toml
mv conf elsewhere
rm -rf .
rm conf/*.toml
ln conf/policy.toml twin
chmod 0 conf
dd of=conf/policy.toml
git -C conf checkout policy.toml
find . -name '*.toml' -delete
find -type f -exec truncate -s 0 {} +
for f in a conf/*.toml; do rm "$f"; done
python3.11 -c "open('conf/policy.toml', 'w')"
some-editor alias""".splitlines()
READS = """cat conf/policy.toml > copy
sed -n 1p conf/policy.toml
cp conf/policy.toml copy
git -C . diff conf/policy.toml
git add . && ruff format .
mv notes conf
find . -name '*.pyc' -delete
find . -exec grep deny {} +
for f in conf/*; do wc "$f"; done
ipse serve a --policy conf/policy.toml""".splitlines()


@pytest.mark.parametrize("command", CHANGES + READS)
def test_commands_may_read_the_policy_but_not_change_it(policy_of, tmp_path, command):
    (tmp_path / "alias").symlink_to("conf/policy.toml")
    verdict = policy_of("deny = []").denial("Bash", {"command": command}, str(tmp_path))
    assert verdict == (OWN_FILES if command in CHANGES else None)


def test_tools_may_read_the_guard_but_not_change_it(policy_of, tmp_path):
    policy = policy_of("deny = []")
    for file in (tmp_path / "conf/policy.toml", Path(ipse.guard.__file__).with_name("new.py")):
        path = str(file)
        for tool in ("Write", "Edit", "mcp__files__find_and_replace", "unknown"):
            assert policy.denial(tool, {"path": path}) == OWN_FILES
        assert policy.denial("deleteFolder", {"path": str(file.parent.parent)}) == OWN_FILES
        assert policy.denial("apply_patch", f"*** Delete File: {path}") == OWN_FILES
        assert policy.denial("Read", {"file_path": path}) is None
        assert policy.denial("str_replace_editor", {"command": "view", "path": path}) is None
