"""Making, changing and reading archives, for the tests of them."""

import base64
import hashlib
import json
import zipfile
from contextlib import closing

from ipse import signing
from ipse.store import archive, migrations
from ipse.store.database import Database
from ipse.store.homes import locate

NOON = "2026-03-01T12:00:00"
SEED = bytes(range(32))


def members(path):
    with zipfile.ZipFile(path) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def everything(path):
    """All that a plain archive holds, to search."""
    return b"\n".join(members(path).values()).decode(errors="replace")


def document(path, name):
    return json.loads(members(path)[name])


def records(path, name):
    return [json.loads(line) for line in members(path)[name].splitlines()]


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def as_lines(records):
    return b"".join(as_bytes(record) + b"\n" for record in records)


def pack(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in contents.items():
            zipped.writestr(name, as_bytes(content))
    return path


def pack_signed(path, contents):
    """As another writer would sign it, by docs/soul-format.md alone."""
    kept = {n: as_bytes(c) for n, c in contents.items() if n != "ipse/signature.json"}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in kept.items()}
    listing = "".join(f"{digests[name]}  {name}\n" for name in sorted(digests))
    signed = signing.sign(SEED, f"ipse soul archive 1\n{listing}".encode())
    stated = {
        "signer": signing.did_of(SEED),
        "signature": base64.b64encode(signed).decode(),
        "members": digests,
    }
    return pack(path, kept | {"ipse/signature.json": stated})


def content_of(path):
    """The members that do not depend on when or by whom it was exported."""
    found = members(path)
    del found["manifest.json"], found["ipse/signature.json"]
    return found


def rows(home):
    """Every row of a home, by table."""
    with closing(Database(locate(home))) as db:
        tables = migrations.tables()
        return {name: [dict(row) for row in db.all(f"SELECT * FROM {name}")] for name in tables}


def portable_rows(home):
    """The rows that an archive carries, less the columns that each home fills in its own way."""
    tables = ("souls", "persona_versions", "persona_files", "memories", "memory_sources")
    found, kept = rows(home), {}
    for table in (*tables, "memory_topics", *archive.TABLES):
        local = {"path", "revision", "memory_key"} | ({"key"} if table == "memories" else set())
        if table in ("jobs", "events", "voice_samples"):
            local.add("id")
        shared = ({k: v for k, v in row.items() if k not in local} for row in found[table])
        kept[table] = sorted(shared, key=repr)
    return kept


def entry(id, content, user, type="semantic", **more):
    return {"id": id, "type": type, "content": content, "user_id": user, "created_at": NOON} | more


def theirs():
    """The members of an archive as soul-protocol writes it, with some that it does not."""
    core = {
        "persona": "I am Sorrel, who keeps an orchard.",
        "human": "Bo breeds pigeons. Owns a press.",
    }
    mutation = {"trait": "communication.warmth", "old_value": "low", "new_value": "high"}
    return {
        "manifest.json": {"format_version": "1.0.0", "soul_name": "Sorrel", "acme": {"plan": 2}},
        "soul.json": {
            "identity": {
                "did": "did:soul:sorrel-12ab34",
                "name": "Sorrel",
                "archetype": "The Gardener",
                "born": NOON,
                "core_values": ["patience"],
                "bond": {"bond_strength": 50.0, "interaction_count": 0},
            },
            "dna": {"personality": {"openness": 0.8}, "biorhythms": {"chronotype": "lark"}},
            "core_memory": core,
            "state": {"mood": "curious"},
            "evolution": {"history": [{"id": "m1", "reason": "Bo was lonely"} | mutation]},
            "skills": [{"id": "pigeons", "name": "pigeons", "level": 2}],
            "bonds_per_user": {
                "ada": {"bonded_to": "ada", "bond_strength": 61.5, "interaction_count": 9},
                "bo": {"bonded_to": "bo", "bond_strength": 55.0, "bonded_at": NOON},
            },
            "acme": ["Bo's loft is in Ghent"],
        },
        "memory/core.json": core,
        "memory/episodic.json": [
            entry(
                "e1",
                "User: My pigeon Zephyr won the race!\nAgent: Well flown.",
                "bo",
                "episodic",
                somatic={"valence": 0.8, "arousal": 0.7, "label": "joy"},
            )
        ],
        "memory/semantic.json": [
            entry("s1", "User lives in Turin", "ada", superseded_by="new"),
            entry("s2", "User lives in Bergen", "ada", importance=9, acme={"colour": "blue"}),
            entry("s3", "The orchard opens at nine", None),
            entry("s4", "The safe is behind the clock", None, visibility="private"),
        ],
        "memory/custom_layers.json": {"dreams": [entry("d1", "Ada dreamt of whales", "ada")]},
        "memory/graph.json": {"entities": {"Zephyr": "pigeon"}, "edges": []},
        "acme/blob.bin": b"\x00\xffZephyr",
    }
