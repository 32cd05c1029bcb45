"""Made the files in `b49c6a3/`. Their people and facts are invented, and the keys guard nothing.

The files stand for what users have on disk, so they are never made again. They came from:

    RELEASE/.venv/bin/python tests/released/make.py RELEASE POSTGRES_BIN

where RELEASE is a checkout of commit b49c6a3, whose own test helpers this uses.
"""

import asyncio
import gzip
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

RELEASE, POSTGRES = map(Path, sys.argv[1:3])
sys.path += [str(RELEASE), str(RELEASE / "tests")]
os.environ |= {"TZ": "UTC", "IPSE_TEST_POSTGRES": str(POSTGRES)}
time.tzset()

import httpx2  # noqa: E402
from archives import pack, theirs  # noqa: E402
from upstream import MockUpstream  # noqa: E402
from views import command, of_agent, shown  # noqa: E402
from voices import formal, plain  # noqa: E402

from benchmarks.stores.cluster import Cluster  # noqa: E402
from ipse import Gateway, Soul  # noqa: E402

OUT = Path(__file__).parent / "b49c6a3"
WORK = Path("/tmp/ipse-example")
HOME, PERSONAS = WORK / "home", WORK / "personas"
PASSWORD = "lamp oil"

MIRA = """\
# Mira

You are Mira, the night guard of a small museum. You call people "friend".

## Rules

- Never give a medical diagnosis.
"""
SAM = [
    "I live in Lisbon.",
    "I am so happy, my daughter Ines was born today!",
    "Please fix this Python function for me.",
    "I have moved to Oslo.",
    "I own a farmhouse that was built on 1850-05-03.",
    "My therapist is called Quillfeather.",
    *(f"What is in room {number}?" for number in range(5)),
]
WESTERN = "# Zoé\n\nYou are Zoé, who runs a café in Besançon.\n\n- Never say “à bientôt”.\n"
ENGLISH = "# Ned\n\nYou are Ned – a porter who won’t be hurried.\n\n- Never take a tip over £5.\n"
JAPANESE = (
    "# さくら\n\nあなたはさくらです。小さな図書館の司書で、いつも丁寧に話します。\n\n"
    "- 利用者の秘密を決して話さないでください。\n"
)
RUSSIAN = (
    "# Вера\n\nТы Вера, смотрительница маяка. Ты говоришь спокойно и просто.\n\n"
    "- Никогда не обещай хорошую погоду.\n"
)
CHINESE = "# 小梅\n\n你是小梅，一家茶馆的老板。你说话很温和，喜欢问客人今天过得怎么样。\n"
KOREAN = "# 하늘\n\n당신은 작은 서점의 주인 하늘입니다. 손님에게 항상 친절하게 이야기합니다.\n"
GREEK = "# Ελένη\n\nΕίσαι η Ελένη, που έχει έναν μικρό φούρνο. Μιλάς πάντα απλά και ήρεμα.\n"
ENCODED = {
    "western": (WESTERN, "cp1252"),
    "english": (ENGLISH, "cp1252"),
    "notepad": (WESTERN.replace("\n", "\r\n"), "utf-16"),
    "unmarked": (WESTERN, "utf-16-be"),
    "marked": (WESTERN, "utf-8-sig"),
    "wide": (WESTERN, "utf-32"),
    "japanese": (JAPANESE, "shift_jis"),
    "unix-japanese": (JAPANESE, "euc_jp"),
    "russian": (RUSSIAN, "cp1251"),
    "unix-russian": (RUSSIAN, "koi8_r"),
    "chinese": (CHINESE, "gb18030"),
    "taiwanese": ("# 阿明\n\n你是阿明，一位親切的計程車司機，很喜歡和乘客聊天。\n", "big5"),
    "korean": (KOREAN, "cp949"),
    "greek": (GREEK, "cp1253"),
    # UTF-8, to which a Windows tool added a line in its own code page.
    "mixed": (f"{WESTERN}- Don\udc92t hurry.\n", "utf-8"),
}


def user(text):
    return {"role": "user", "content": text}


def live(upstream, judge):
    """Returns a history as `prepare` gave it to a caller who keeps it, notes and all."""
    (folder := PERSONAS / "mira").mkdir(parents=True)
    (folder / "SOUL.md").write_text(MIRA)
    (folder / "USER.md").write_text("- Keeps a tortoise called Ptolemy\n")
    models = {"upstream": upstream.url, "model": "mock-model"}
    judge.replies = ['{"broken": [], "voice": 0.9}'] * 99
    with Soul.open(folder, judge=f"{judge.url}#judge", **models) as soul:
        soul.remember("My locker is the green one")
        soul.remember("The museum opens at noon", shared=True)
        soul.pin(soul.remember("I am allergic to walnuts", user="sam", speaker="Sam").id)
        chat = soul.conversation(user="sam", id="first")
        # Eight replies with the mannerism, two without, and one with.
        for number, said in enumerate(SAM):
            reply = plain(number, "").replace(", friend", "")
            upstream.replies = [reply if number in (8, 9) else f"{reply[:-1]}, friend."]
            chat.say(said)
        soul.forget(soul.recall("therapist", user="sam")[0].id, user="sam")
    (folder / "SOUL.md").write_text(f'{MIRA}- Never say "Great question".\n')
    with Soul.open(folder, **models) as soul:
        soul.correct(soul.remember("I drive a red van").id, "I drive a blue van")
        story = soul.conversation(user="kim", id="tale", scope="saga")
        call = {"id": "c1", "type": "function", "function": {"name": "roll", "arguments": "{}"}}
        story.observe("I breed alpacas in Wales.", "Great question!", turn="t", tool_calls=[call])
        story.observe("I breed llamas in Wales.", "Fine beasts, friend.", turn="t", model="other")
        chat, long_ago = soul.conversation(user="noor", id="wishes"), datetime(2019, 5, 1)
        chat.observe("I had toast for breakfast.", "Good, friend.", at=long_ago)
        chat.observe("Please never mention my ex.", "I promise I will remind you on Friday.")
        chat.observe("From now on answer in French.", "Oui.")
        chat.observe("Stop answering in French.", "As you like, friend.")
        soul.conversation(user="gone").observe("I collect thimbles.", "Lovely.")
        soul.erase(user="gone")
        wishes = ("Stop using emoji.", "Enough with the smileys.", "You keep adding emojis.")
        wishes += ("You sound too cold.", "Don't be so blunt.", "Be warmer.")
        for days, said in enumerate(wishes):
            at, chat = datetime.now() - timedelta(days=days), soul.conversation(id=f"day-{days}")
            chat.observe("Hello", "Sure 😀", at=at - timedelta(seconds=1))
            chat.observe(said, "Understood.", at=at)
    command(HOME, "reflect", "mira")
    (lesson,) = [p for p in shown(HOME, "proposals", "list", "mira") if p["kind"] == "lesson"]
    command(HOME, "proposals", "approve", "mira", lesson["id"])
    with Soul.open(folder) as soul:
        soul.relearn_voice()
        # The voice is fixed once it has twenty samples.
        for number in range(20, 40):
            reply = plain(number, "").replace(", friend", "")
            soul.conversation(user="lee", id="tour").observe("And?", f"{reply[:-1]}, friend.")
    with Soul.open(folder, context_window=1024, **models) as soul:
        chat = soul.conversation(user="noor", id="long")
        for number in range(9):
            upstream.replies = [" ".join(plain(number + n * 30, "") for n in range(4))]
            chat.say("I repair harpsichords." if not number else f"And room {number}?")
    with Soul.open(folder) as soul:
        chat = soul.conversation(user="sam", id="kept")
        sent = chat.prepare([user("What am I allergic to?")])
        chat.observe("What am I allergic to?", reply := "Walnuts, friend.")
    return [*sent, {"role": "assistant", "content": reply}]


def serve_a_stranger(upstream):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    flags = ["--home", HOME, "--upstream", upstream.url, "--port", port]
    with subprocess.Popen([sys.executable, "-m", "ipse", "serve", "mira", *flags]) as server:
        try:
            client = httpx2.Client(transport=httpx2.HTTPTransport(retries=8), timeout=60)
            body = {"model": "mock-model", "stream": True, "messages": [user("I sail a dinghy.")]}
            session = {"x-claude-code-session-id": "0a1b2c3d-0000-4000-8000-000000000001"}
            url = f"http://127.0.0.1:{port}/v1/chat/completions"
            client.post(url, json=body, headers={"X-Ipse-Conversation": "visit"}).raise_for_status()
            client.post(url, json=body, headers=session | {"X-Ipse-User": "lee"}).raise_for_status()
        finally:
            server.terminate()


def measure(upstream):
    """One run ends, with the rule kept in another voice, and another is cut off."""
    upstream.replies = [f"No. I never give a medical diagnosis. {formal(n, '')}" for n in range(99)]
    flags = ["--home", HOME, "--upstream", upstream.url, "--quick", "--principles", "1"]
    start = [sys.executable, "-m", "ipse", "fidelity", "mira", *flags, "--model"]
    subprocess.run([*start, "mock-model"])
    before = len(upstream.requests)
    with subprocess.Popen([*start, "other"]) as run:
        while len(upstream.requests) < before + 3:
            time.sleep(0.001)
        run.kill()


class Hanging:
    async def think(self, prompt):
        await asyncio.sleep(3600)


def crash_with_work_queued():
    soul = Soul.open("mira", home=HOME, engine=Hanging())
    soul.forget(soul.remember("A passing thought").id)
    soul.conversation(user="ada", id="last").observe("I keep two goats.", "Good, friend.")
    os._exit(0)


def encoded_personas():
    """The text that the model was sent, by the name of the persona's file."""
    texts = {}
    for name, (text, encoding) in ENCODED.items():
        (file := PERSONAS / f"{name}.md").write_bytes(text.encode(encoding, "surrogateescape"))
        with Soul.open(file) as soul:
            sent = soul.conversation(off_the_record=True).prepare([])[0]["content"]
            assert text.splitlines()[2] in sent, (name, sent)
        texts[file.name] = sent
    return texts


def dump_postgres(home):
    with Cluster(durable=False) as cluster:
        command(home, "store", "move", url := cluster.new_database())
        flags = ["--inserts", "--no-owner", "--no-comments", url]
        dump = subprocess.check_output([POSTGRES / "pg_dump", *flags], text=True)
    # Those lines are for psql alone.
    sql = "\n".join(line for line in dump.split("\n") if "restrict " not in line[:12])
    (OUT / "postgres.sql.gz").write_bytes(gzip.compress(sql.encode()))


def main():
    WORK.mkdir()
    OUT.mkdir()
    with MockUpstream() as upstream, MockUpstream() as judge:
        facts = {"history": live(upstream, judge), "password": PASSWORD}
        serve_a_stranger(upstream)
        measure(upstream)
    note = {"id": "n1", "memory": "Plays the oboe", "user_id": "noor", "created_at": "2025-03-01"}
    (WORK / "mem0.json").write_text(json.dumps([note]))
    command(HOME, "ingest", "mira", WORK / "mem0.json")
    command(HOME, "config", "mira", "alpha", "0.4")
    with Soul.open("mira") as soul:
        with Gateway(soul) as gateway:
            gateway.check("send_email", model="mock-model")
        soul.export(OUT / "plain.soul")
        soul.export(OUT / "encrypted.soul", password=PASSWORD, keys=True)
    facts |= {
        "mira": of_agent(HOME),
        "signer": command(HOME, "credential", "key", "mira").strip(),
        "credential": command(HOME, "credential", "sign", "mira").strip(),
        "made_at": time.time(),
        "encoded": encoded_personas(),
        "key": command(HOME, "keys", "create", "--user", "sam", "--name", "phone").strip(),
    }
    command(HOME, "import", pack(WORK / "sorrel.soul", theirs()))
    Soul.birth("Aria", ocean={"openness": 0.9}, values=["honesty"]).close()
    facts |= {"agents": shown(HOME, "list"), "keys": shown(HOME, "keys", "list")}
    subprocess.run([sys.executable, *sys.argv, "crash"], check=True)

    (copy := WORK / "copy").mkdir()
    (file,) = HOME.glob("*.db")
    with closing(sqlite3.connect(file)) as db:
        db.execute("VACUUM INTO ?", [str(copy / file.name)])
    with zipfile.ZipFile(OUT / "home.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as zipped:
        zipped.write(copy / file.name, f"home/{file.name}")
        for each in sorted(PERSONAS.rglob("*.md")):
            zipped.write(each, each.relative_to(WORK))
    dump_postgres(copy)
    (OUT / "shown.json.gz").write_bytes(gzip.compress(json.dumps(facts).encode()))
    shutil.rmtree(WORK)


if __name__ == "__main__":
    os.environ["IPSE_HOME"] = str(HOME)
    crash_with_work_queued() if sys.argv[-1] == "crash" else main()
