import base64
import json
import os
import zlib

import pytest

from ipse.errors import PersonaError
from ipse.persona import (
    active_lore,
    locate,
    parse,
    read_files,
    read_owner_notes,
    watched,
)
from ipse.persona.state import LoreEntry


def card(name):
    data = {
        "name": name,
        "description": "{{char}} guides <USER>.{{// aside}}",
        "creator_notes": "for people",
        "character_book": {"entries": [{"keys": ["cat"], "content": "<BOT> has a cat."}]},
    }
    return json.dumps({"spec": "chara_card_v2", "data": data}).encode()


def chunk(kind, body):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def test_card():
    document = parse({"lies.md": card("Bo")})
    assert [s.text for s in document.sections] == ["You are Bo.", "Bo guides {{user}}."]
    assert active_lore(document.lorebook, ["My CAT!"]) == ["Bo has a cat."]
    assert active_lore(document.lorebook, ["cat", "category", "scat"]) == []


@pytest.mark.parametrize(
    ("kind", "header", "pack"),
    [(b"tEXt", b"", bytes), (b"zTXt", b"\0", zlib.compress), (b"iTXt", b"\1\0\0\0", zlib.compress)],
)
def test_png_prefers_the_v3_card(kind, header, pack):
    new = chunk(kind, b"ccv3\0" + header + pack(base64.b64encode(card("New"))))
    old = chunk(b"tEXt", b"chara\0" + base64.b64encode(card("Old")))
    assert parse({"a.png": b"\x89PNG\r\n\x1a\n" + new + old}).persona.name == "New"


def test_lore_patterns_match_but_cannot_hang():
    keys = ["/dra+gon/i", "/(a|aa)+$/", "/(a{999}){999}/", "京都"]
    entries = [LoreEntry(key, (key,)) for key in keys]
    assert active_lore(entries, ["DRAAGON 週末は京都で " + "a" * 200 + "!"]) == [keys[0], keys[3]]


def test_workspace_keeps_the_owner_apart(tmp_path):
    (tmp_path / "soul.md").write_text("A calm guide.")
    (tmp_path / "IDENTITY.md").write_text("- **Name:** Mira")
    (tmp_path / "USER.md").write_text("- Name: Sam\n- Zone: [Your zone]\n- Never call me sir.")
    document = parse(read_files(locate(tmp_path)))
    assert document.persona.name == "Mira"
    assert "Sam" not in repr(document)
    assert [(note.text, note.is_rule) for note in read_owner_notes(tmp_path)] == [
        ("About the user: Name: Sam", False),
        ("About the user: Never call me sir.", True),
    ]
    assert tmp_path / "USER.md" in watched(tmp_path)
    with pytest.raises(PersonaError, match="open its folder"):
        locate(tmp_path / "USER.md")


def test_soulspec_stays_in_its_folder(tmp_path):
    manifest = tmp_path / "soul.json"
    (tmp_path / "core.md").write_text("Be patient.")
    manifest.write_text('{"name": "night-nurse", "files": {"soul": "core.md"}}')
    document = parse(read_files(locate(manifest)))
    assert (document.persona.name, document.sections[-1].text) == ("Night Nurse", "Be patient.")
    manifest.write_text('{"soul": "../core.md"}')
    with pytest.raises(PersonaError, match="outside"):
        read_files(tmp_path)


def test_letta(tmp_path):
    blocks = [
        {"id": "a", "label": "persona", "value": "I am Ida."},
        {"id": "b", "label": "human", "value": "Name: Sam\nAge: ?"},
    ]
    path = tmp_path / "agent.af"
    agents = [{"name": "slug", "block_ids": ["a", "b"]}]
    path.write_text(json.dumps(json.dumps({"agents": agents, "blocks": blocks})))
    assert parse(read_files(path)).persona.name == "Ida"
    assert [note.text for note in read_owner_notes(path)] == ["About the user: Name: Sam"]


def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "SOUL.md")
    with pytest.raises(PersonaError, match="ordinary file"):
        read_files(tmp_path)


@pytest.mark.parametrize("wrapped", [b"```json\n%s\n```\n", b"// exported\n%s"])
def test_a_pasted_card_is_still_a_card(wrapped):
    assert parse({"a.json": wrapped % card("Bo")}) == parse({"a.json": card("Bo")})


@pytest.mark.parametrize("name", ["<b>Bo</b>&nbsp;", "**Bo**"])
def test_a_card_name_loses_its_styling(name):
    assert parse({"a.json": card(name)}) == parse({"a.json": card("Bo")})
