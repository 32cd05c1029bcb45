"""Every example in the README and the docs is run or loaded, and every reference leads somewhere.

A scripted model answers in place of any that an example names. doc_shell.py lists the commands
that cannot be run here, and why.
"""

import json
import re
import zipfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import doc_shell
import pytest
from gateway.conftest import fidelity_result
from markdown_it import MarkdownIt
from provider import Provider
from reflection.conftest import Life
from support import MIRA, assistant, user

from ipse import Gateway, Soul, models, persona
from ipse.fidelity import plan_file
from ipse.fidelity.gateway import config
from ipse.guard import policy
from ipse.integrations.claude_code import settings as claude_settings
from ipse.server import settings
from ipse.store import fidelity

ROOT = Path(__file__).parent.parent
PAGES = [
    "README.md",
    "CHANGELOG.md",
    *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md")),
]


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text("utf-8"))


def blocks(page, *languages):
    found = (token for token in tokens(page) if token.type in ("fence", "code_block"))
    return [token for token in found if not languages or token.info in languages]


def inline(page, *types):
    return [part for token in tokens(page) for part in token.children or () if part.type in types]


def examples(*languages):
    return [
        pytest.param(page, block, id=f"{page}:{block.map[0] + 1}")
        for page in PAGES
        for block in blocks(page, *languages)
    ]


@pytest.fixture
def scripted(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    connect = models.connect
    with Provider() as provider:
        monkeypatch.setattr(models, "connect", lambda *_, **kw: connect(provider.url, "m", **kw))
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield provider


@pytest.mark.parametrize(("page", "block"), examples("python"))
def test_python_runs(page, block, scripted):
    exec(block.content, {"__name__": "__main__"})


def lay_out_files():
    """Those that the commands name."""
    said = {"sender": "human", "text": "I keep bees."}
    history = json.dumps([{"uuid": "c", "chat_messages": [said]}])
    files = {
        **dict.fromkeys(["SOUL.md", "path/to/SOUL.md", "previous/SOUL.md", "care-companion"], MIRA),
        "chat.jsonl": json.dumps({"messages": [user("Hi"), assistant("Mind the steps.")]}),
        "conversations.json": history,
        "chats/Odile/one.jsonl": json.dumps({"name": "Sam", "is_user": True, "mes": "Hello."}),
        "mem0.json": json.dumps([{"id": "1", "memory": "Keeps bees", "user_id": "default_user"}]),
        "ipse.toml": blocks("docs/operating.md", "toml")[0].content,
        "policy.toml": blocks("docs/guard.md", "toml")[0].content,
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
    with zipfile.ZipFile("chatgpt-export.zip", "w") as archive:
        archive.writestr("conversations.json", history)


def with_a_proposal(cli):
    with Soul.open("wren", embedding_model="none") as soul:
        return {"3fa8": Life(soul).hears(Life.EMOJI).proposal().id}


def with_a_run(cli):
    with Soul.open("SOUL.md") as soul:
        fidelity.add(soul._agent.db, soul._agent.id, fidelity_result("hold", model="NAME"))
    return {"did:key:z6Mk...": cli("credential", "key", "SOUL.md").stdout.strip()}


# What a page's commands take to have happened already. Each gives more stand-ins.
BEFOREHAND = {"docs/reflection.md": with_a_proposal, "docs/gateway.md": with_a_run}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "console")])
def test_commands_run_in_order(page, scripted, cli, monkeypatch):
    monkeypatch.setenv("IPSE_PASSWORD", "correct horse")
    lay_out_files()
    stand_ins = {"URL": scripted.url, "--policy FILE": "policy.toml"}
    stand_ins |= BEFOREHAND.get(page, lambda _: {})(cli)
    with ExitStack() as stack:
        shell = doc_shell.Shell(cli, stack, stand_ins)
        for block in blocks(page, "sh", "console"):
            if block.info == "sh":
                shell.run(block.content)
            else:
                command, _, shown = block.content.removeprefix("$ ").partition("\n")
                assert shell.run(command).startswith(shown.removesuffix("...\n"))


def read_persona(path):
    document = persona.parse({"SOUL.md": path.read_bytes()})
    assert document.persona.name
    assert not document.warnings


def read_gateway(path):
    with Soul.birth("Aria") as soul, config.for_proxy(soul, config.read(str(path))):
        pass


def read_report(path):
    reports = []
    with Gateway([fidelity_result("break")], on_escalate=reports.append) as gateway:
        gateway.check("send_email", {}, model="mock-model")
    assert json.loads(path.read_bytes()).keys() == reports[0].keys()


def read_hooks(path):
    """ipse's installer reads the file, and writes a hook of the same shape."""
    (shown,) = json.loads(path.read_bytes())["hooks"]["PreToolUse"]
    claude_settings.install(path, [], None)
    ours = json.loads(path.read_bytes())["hooks"]["PreToolUse"][-1]
    assert shown.keys() == ours.keys()
    assert shown["hooks"][0].keys() <= ours["hooks"][0].keys()


def read_mcp_server(path):
    server = json.loads(path.read_bytes())["mcpServers"]["ipse"]
    doc_shell.parse([server["command"], *server["args"]])


def read_openclaw(path):
    """Only OpenClaw reads this, so only the address is checked."""
    default = settings.read(None, {})
    provider = json.loads(path.read_bytes())["models"]["providers"]["ipse"]
    assert provider["baseUrl"] == f"http://{default.host}:{default.port}/v1"


READERS = {
    ("docs/clients.md", "json"): read_openclaw,
    ("docs/fidelity.md", "yaml"): lambda path: plan_file.load(path, 0),
    ("docs/gateway.md", "json"): read_report,
    ("docs/gateway.md", "toml"): read_gateway,
    ("docs/guard.md", "json"): read_hooks,
    ("docs/guard.md", "toml"): lambda path: policy.load(str(path)),
    ("docs/integrations.md", "json"): read_mcp_server,
    ("docs/operating.md", "toml"): lambda path: settings.read(str(path), {}),
}


@pytest.mark.parametrize(("page", "block"), examples("json", "toml", "yaml", "markdown"))
def test_a_file_is_loaded_by_what_reads_it(page, block, scripted, tmp_path):
    (path := tmp_path / f"example.{block.info}").write_text(block.content, "utf-8")
    (read_persona if block.info == "markdown" else READERS[page, block.info])(path)


def test_no_block_is_left_out():
    """`text` is for a diagram or an output, and cannot hide a command."""
    checked = ("python", "sh", "console", "json", "toml", "yaml", "markdown")
    assert not [
        f"{page}:{block.map[0] + 1}"
        for page in PAGES
        for block in blocks(page)
        if block.info not in checked
        and (block.info != "text" or re.search(r"(?m)^(\$|ipse|python) ", block.content))
    ]


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_files_that_are_mentioned_exist(page):
    for text in (code.content for code in inline(page, "code_inline")):
        words = text.split()
        if text.startswith("python -m benchmarks"):
            doc_shell.parse(words)
        elif words[:1] == ["ipse"]:
            command, rest = doc_shell.subcommand(words[1:])
            flags = {flag for option in command.params for flag in option.opts} | {"--help"}
            assert set(re.findall(r"--[\w-]+", " ".join(rest))) <= flags, text
        for path in re.findall(r"(?<![\w/])(?:benchmarks|scripts|tests|src)/[\w./-]*", text):
            assert (ROOT / path).exists(), text


def test_the_papers_are_mapped_to_code_that_exists():
    named = [code.content for code in inline("docs/papers.md", "code_inline")]
    paths = [path for path in named if path.endswith((".py", ".json", "/")) and path != "src/ipse/"]
    assert paths
    assert not [path for path in paths if not (ROOT / "src/ipse" / path).exists()]


def links(page):
    """The file and the anchor of each link within the repository."""
    for link in inline(page, "link_open", "image"):
        target = unquote(link.attrs.get("href") or link.attrs["src"])
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield ((ROOT / page).parent / file if file else ROOT / page).resolve(), anchor


def anchors(path):
    found = tokens(path.relative_to(ROOT.resolve()).as_posix())
    titles = (found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    assert not [
        f"{page}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


@pytest.mark.parametrize(
    ("index", "folder"), [("README.md", "docs"), ("docs/measured/README.md", "docs/measured")]
)
def test_every_page_is_in_its_index(index, folder):
    linked = {path for path, _ in links(index)} | {(ROOT / index).resolve()}
    assert not set((ROOT / folder).resolve().glob("*.md")) - linked
