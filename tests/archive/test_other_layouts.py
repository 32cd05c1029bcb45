"""soul-protocol's layout and the paper's, in and out."""

import hashlib
import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from archives import as_bytes, document, entry, members, pack, theirs
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from support import texts

from ipse import Soul

PEER = os.environ.get("IPSE_PEERS_PYTHON") or (find_spec("soul_protocol") and sys.executable)
ASK_PEER = """
import asyncio, json, sys
from soul_protocol import Soul

async def main():
    soul = await Soul.awaken(sys.argv[1], password=sys.argv[2] or None)
    found = {
        user: [[m.content, m.user_id] for query in "Oslo Lisbon alpacas marzipan ferry".split()
               for m in await soul.recall(query, user_id=user)]
        for user in ("sam", "kim", "ipse:owner")
    }
    print(json.dumps([soul.name, soul.bond_for("sam").bond_strength, found]))
    await soul.remember("The kettle is new", user_id="kim")
    await soul.export(sys.argv[3])

asyncio.run(main())
"""


def is_within(part, whole):
    if isinstance(part, dict):
        return all(key in whole and is_within(part[key], whole[key]) for key in part)
    return all(item in whole for item in part) if isinstance(part, list) else part == whole


def check_sorrel(soul):
    assert (soul.persona.name, soul.persona.values) == ("Sorrel", ("patience",))
    assert soul.persona.ocean.openness == 0.8
    assert "User lives in Bergen" in texts(soul.memories(user="ada"))
    past = [m.text for m in soul.memories(user="ada", history=True) if m.status == "superseded"]
    assert past == ["User lives in Turin"]
    assert texts(soul.memories(shared=True)) == ["The orchard opens at nine"]
    assert texts(soul.memories()) == ["The safe is behind the clock", "Owns a press."]
    assert "Bo breeds pigeons." in texts(soul.memories(user="bo"))
    assert "Zephyr" in soul.recall("Who won the race?", user="bo")[0].text
    assert "Zephyr" not in str(soul.recall("Who won the race?", user="ada"))
    assert [soul.relationship(user=user).bond for user in ("ada", "bo")] == [61.5, 55.0]
    assert [moment.emotion for moment in soul.relationship(user="bo").arc] == ["joy"]


def test_theirs_opens_and_all_of_it_comes_back_after_two_moves(sorrel, tmp_path):
    for move in ("first", "second"):
        with Soul.open(sorrel, home=tmp_path / move) as soul:
            check_sorrel(soul)
            soul.export(sorrel)
    expected = theirs()
    # The one change: what was private and unowned now names the owner.
    expected["memory/semantic.json"][-1]["user_id"] = "ipse:owner"
    for name, content in expected.items():
        if isinstance(content, bytes):
            assert members(sorrel)[name] == content
        else:
            assert is_within(content, document(sorrel, name)), name


def test_what_has_changed_since_is_written_as_it_stands(sorrel, tmp_path):
    with Soul.open(sorrel, embedding_model="none") as soul:
        soul.conversation(user="ada").observe("I am so glad to see you!", "And I you.")
        soul.correct("s2", "I live in Porto")
        soul._agent.identity.adopt({"SOUL.md": b"# Sorrel\n\nYou keep a vineyard."})
        soul.export(path := tmp_path / "later.soul")
    assert document(path, "soul.json")["bonds_per_user"]["ada"]["interaction_count"] == 10
    assert "vineyard" in document(path, "memory/core.json")["persona"]
    standing = [e for e in document(path, "memory/semantic.json") if not e.get("superseded_by")]
    assert [e["content"] for e in standing if e.get("user_id") == "ada"] == ["I live in Porto"]


@pytest.mark.slow
def test_their_encryption_and_their_chain(tmp_path):
    salt, link = bytes(16), {"seq": 0, "action": "memory.write"}
    key = hashlib.scrypt(b"pw", salt=salt, n=2**17, r=8, p=1, maxmem=2**28, dklen=32)
    given = theirs() | {"trust_chain/chain.json": {"entries": [link]}}
    locked = {"trust_chain/entry_000.json.enc": b"never decrypted"}
    for number, (name, content) in enumerate(given.items()):
        nonce = number.to_bytes(12)
        locked[f"{name}.enc"] = salt + nonce + AESGCM(key).encrypt(nonce, as_bytes(content), None)
    pack(path := tmp_path / "a.soul", locked | {"manifest.json": {"encrypted": True}})
    with Soul.open(path, password="pw") as soul:
        check_sorrel(soul)
        soul.export(path)
    assert document(path, "trust_chain/entry_000.json") == link


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_their_saved_folder(tmp_path, encoding):
    given = theirs() | {"memory/_layout.json": {"layout": "nested", "version": 1}}
    del given["manifest.json"], given["acme/blob.bin"]
    given["memory/semantic/default/entries.json"] = given.pop("memory/semantic.json")
    for name, content in given.items():
        (file := tmp_path / "saved" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(content, indent=2), encoding, newline="\r\n")
    with Soul.open(tmp_path / "saved") as soul:
        check_sorrel(soul)


def test_entries_with_one_id_or_none_are_all_kept(tmp_path):
    listed = [entry("x", "One", "a"), entry("x", "Two", "a"), entry("", "Three", "a")]
    given = {"soul.json": {"identity": {"name": "X"}}, "memory/semantic.json": listed}
    with Soul.open(pack(tmp_path / "a.soul", given), embedding_model="none") as soul:
        assert texts(soul.memories(user="a")) == ["One", "Two", "Three"]


def test_the_papers_layout(tmp_path):
    deep = {"content": "My cat is called Miso", "user": "ada", "embedding": [0.6, 0.8]}
    given = {
        "manifest.json": {"version": "1.0", "name": "Lark"},
        "personality.json": {"ocean": {"openness": 0.9}, "values": ["candour"], "acme": 1},
        "memories/deep.json": [deep],
        "memories/working.jsonl": b'{"text": "I had soup", "user_id": "ada"}\n',
        "memories/vectors.npy": b"\x93NUMPY",
        "state.json": {"bonds": {"ada": {"strength": 72}}},
        "evolution.json": {"history": [{"trait": "openness", "delta": 0.01}]},
    }
    with Soul.open(pack(path := tmp_path / "lark.soul", given)) as soul:
        assert (soul.persona.name, soul.persona.ocean.openness) == ("Lark", 0.9)
        assert [m.tier for m in soul.memories(user="ada")] == ["deep", "working"]
        assert soul.relationship(user="ada").bond == 72
        soul.export(path)
    for name in ("manifest.json", "personality.json", "state.json", "evolution.json"):
        assert is_within(given[name], document(path, name)), name
    assert members(path)["memories/vectors.npy"] == b"\x93NUMPY"
    assert json.loads(members(path)["memories/entries.jsonl"].splitlines()[0])["original"] == deep


@pytest.mark.skipif(not PEER, reason="set IPSE_PEERS_PYTHON to a Python with soul-protocol 0.4.0")
@pytest.mark.parametrize("password", [None, "correct horse"])
@pytest.mark.slow
def test_ours_opens_in_soul_protocol_and_comes_back(lived, tmp_path, password):
    lived.export(path := tmp_path / "mira.soul", password=password)
    command = [PEER, "-c", ASK_PEER, path, password or "", back := tmp_path / "back.soul"]
    name, bond, found = json.loads(subprocess.check_output(command))
    assert (name, bond) == ("Mira", lived.relationship(user="sam").bond)
    ferry = ["The ferry leaves at noon", None]
    assert found == {
        "sam": [["I have moved to Oslo.", "sam"], ferry],
        "kim": [["I breed alpacas in Wales.", "kim"], ferry],
        "ipse:owner": [["My locker code word is marzipan", "ipse:owner"], ferry],
    }
    with Soul.open(back, home=tmp_path / "new") as soul:
        assert soul.persona.hard_rules[0].rule == "Never shout."
        assert "My locker code word is marzipan" in texts(soul.memories())
        assert texts(soul.memories(user="kim", scope="saga")) == ["I breed alpacas in Wales."]
        assert "The kettle is new" in texts(soul.memories(user="kim"))
