import base64
import json
import os
import zlib

import pytest
from click.testing import CliRunner
from support import MIRA

from ipse import InputError, Soul, StoreError
from ipse.archive.conversion import picture
from ipse.cli.convert import convert as command
from ipse.persona import lessons_path, parse, read_files

URL = "https://example.com/a2a"
CARD = {
    "spec": "chara_card_v2",
    "spec_version": "2.0",
    "unknown_top": {"kept": [1, 2.5, None]},
    "data": {
        "name": "Ida",
        "description": "{{char}} mends clocks\u00a0in a cafe\u0301.\r\nNever quote a price.",
        "first_mes": "Mind the springs.",
        "post_history_instructions": "Never speak for {{user}}.",
        "creator_notes": "Zero\u200bwidth",
        "character_version": "1.10",
        "character_book": {"entries": [{"id": "a", "keys": ["cuckoo"], "content": "It sulks."}]},
        "extensions": {"acme": {"mood": "dry"}},
    },
}


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        given = [*map(os.fspath, arguments), "--json"]
        done = CliRunner().invoke(command, given, catch_exceptions=False)
        return json.loads(done.stdout)

    return run


@pytest.fixture
def card(tmp_path):
    (path := tmp_path / "ida.json").write_text(json.dumps(CARD, ensure_ascii=False), "utf-8")
    return path


def names_in(folder):
    return [path.name for path in folder.iterdir()]


def chunks(png):
    found, at = [], 8
    while at < len(png):
        end = at + 8 + int.from_bytes(png[at : at + 4])
        assert zlib.crc32(png[at + 4 : end]) == int.from_bytes(png[end : end + 4])
        found.append((png[at + 4 : at + 8], png[at + 8 : end]))
        at = end + 4
    return found


def cards_in(path):
    texts = (body.partition(b"\0") for kind, body in chunks(path.read_bytes()) if kind == b"tEXt")
    return [(keyword, json.loads(base64.b64decode(text))) for keyword, _, text in texts]


def pixels(path):
    return [chunk for chunk in chunks(path.read_bytes()) if chunk[0] != b"tEXt"]


def test_every_field_of_a_card_survives_a_trip_through_clean_homes(convert, card, tmp_path):
    assert convert(card, "a.png", "--home", "one")["lost"] == []
    assert convert("a.png", "b.json", "--home", "two")["lost"] == ["the picture"]
    assert convert("b.json", "c.json", "--home", "three")["lost"] == []
    assert json.loads((tmp_path / "c.json").read_bytes()) == CARD
    assert cards_in(tmp_path / "a.png") == [(b"chara", CARD)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_card_is_the_same_however_it_was_saved(convert, card, tmp_path, encoding):
    card.write_text(card.read_text("utf-8"), encoding)
    convert(card, "OUT.JSON")
    assert json.loads((tmp_path / "OUT.JSON").read_bytes()) == CARD


def test_a_png_keeps_its_picture_and_holds_no_former_card(convert, card, soul_file, tmp_path):
    (face := tmp_path / "face.png").write_bytes(picture.plain("a face"))
    convert(card, "ida.png", "--picture", face)
    convert("ida.png", "again.png")
    convert(soul_file, "mira.png", "--picture", "ida.png")
    assert pixels(tmp_path / "again.png") == pixels(tmp_path / "mira.png") == pixels(face)
    found = [(k, c["spec"], c["data"]["name"]) for k, c in cards_in(tmp_path / "mira.png")]
    assert found == [(b"chara", "chara_card_v2", "Mira"), (b"ccv3", "chara_card_v3", "Mira")]


@pytest.mark.parametrize("out", [["SOUL.md"], ["package"], ["agent-card.json", "--url", URL]])
def test_what_a_format_cannot_hold_is_listed(convert, card, out):
    lost = "\n".join(convert(card, *out)["lost"])
    for field in ("creator_notes", "character_version", "character_book", "first_mes"):
        assert field in lost
    assert "extensions.acme" in lost and "unknown_top" in lost


def test_stated_scores_that_a_card_only_words_are_listed(convert):
    Soul.birth("Aria", ocean={"openness": 0.9}).close()
    assert "OCEAN" in convert("aria", "aria.json")["lost"][0]
    assert convert("aria", "aria.md")["lost"] == []


def test_lessons_come_along_or_are_listed(convert, soul_file, card, tmp_path):
    for source in (soul_file, card):
        lessons_path(source).write_text("- Skip the preamble.\n")
    for number, (source, out) in enumerate([(soul_file, ".json"), (card, ".md"), (soul_file, "")]):
        convert(source, path := tmp_path / f"out{number}{out}")
        assert "Skip the preamble." in parse(read_files(path)).sections[-1].text
    assert "lessons" in convert(card, "same.json")["lost"][0]


def test_nothing_of_the_owner_or_a_user_goes_out(convert, tmp_path):
    (folder := tmp_path / "space").mkdir()
    (folder / "SOUL.md").write_text(MIRA)
    (folder / "USER.md").write_text("Name: Quillon\n")
    (folder / "MEMORY.md").write_text("- Never mention Quillon's debts.\n")
    (folder / "soul.json").write_text('{"files": {"soul": "SOUL.md", "style": "USER.md"}}')
    with Soul.open(folder, embedding_model="none") as soul:
        soul.remember("Quillon keeps bees", user="sam")
    for out in (["a.md"], ["b"], ["c.json"], ["d.json", "--url", URL]):
        convert(folder, f"out/{out[0]}", *out[1:])
    written = [path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert len(written) == 5 and not any("Quillon" in t or "USER.md" in t for t in written)


def test_a_letta_file_leaves_its_human_block(convert, tmp_path):
    blocks = [{"label": "persona", "value": "I am Sam."}, {"label": "human", "value": "Quillon"}]
    (tmp_path / "sam.af").write_text(json.dumps({"core_memory": blocks}))
    assert "Letta" in convert("sam.af", "sam.md")["lost"][0]
    assert "Quillon" not in (tmp_path / "sam.md").read_text()


def test_a_soulspec_manifest_has_what_the_spec_requires(convert, tmp_path):
    (tmp_path / "z.md").write_text(f"# Zoë Müller\n\nYou are Zoë Müller, {'very ' * 50}calm.")
    convert("z.md", "package")
    manifest = json.loads((tmp_path / "package/soul.json").read_bytes())
    assert manifest.keys() == {
        *("specVersion", "name", "displayName", "version", "description"),
        *("author", "license", "tags", "category", "files"),
    }
    assert (manifest["name"], manifest["displayName"]) == ("zoe-muller", "Zoë Müller")
    assert len(manifest["description"]) <= 160
    assert (tmp_path / "package" / manifest["files"]["soul"]).is_file()


def test_an_agent_card_lists_the_agent_and_not_its_instructions(convert, soul_file, tmp_path):
    assert "the hard rules (3)" in convert(soul_file, "agent-card.json", "--url", URL)["lost"]
    text = (tmp_path / "agent-card.json").read_text()
    listed = json.loads(text)
    assert listed["name"] == "Mira" and listed["supportedInterfaces"][0]["url"] == URL
    assert listed["skills"][0].keys() == {"id", "name", "description", "tags"}
    assert "lamp unlit" not in text


def test_nothing_is_overwritten_unasked(convert, soul_file, tmp_path):
    (tmp_path / "kept.md").write_text("mine")
    (folder := tmp_path / "folder").mkdir()
    (folder / "IDENTITY.md").write_text("mine")
    for out in ("kept.md", "folder"):
        with pytest.raises(InputError, match="--force"):
            convert(soul_file, out)
    with pytest.raises(InputError, match="would become part"):
        convert(soul_file, "folder", "--force")
    with pytest.raises(InputError, match="being converted"):
        convert(soul_file, soul_file, "--to", "card", "--force")
    assert (tmp_path / "kept.md").read_text() == "mine" and names_in(folder) == ["IDENTITY.md"]
    convert(soul_file, "kept.md", "--force")
    assert (tmp_path / "kept.md").read_text() == MIRA


def test_a_full_disk_leaves_no_half_of_a_package(convert, soul_file, tmp_path, monkeypatch):
    written = []

    def fsync(descriptor):
        written.append(descriptor)
        if len(written) > 1:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(StoreError, match="No space"):
        convert(soul_file, "package")
    assert names_in(tmp_path) == ["SOUL.md"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x.docx"], "names no format"),
        (["x.soul"], "ipse export"),
        (["agent-card.json"], "--url"),
        (["agent-card.json", "--url", "https://me:pw@example.com"], "password"),
        (["x.png", "--picture", "SOUL.md"], "not a PNG"),
        (["x.md", "--url", URL], "drop it"),
    ],
)
def test_bad_input_is_refused(convert, soul_file, tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        convert(soul_file, *arguments)
    assert names_in(tmp_path) == ["SOUL.md"]


def test_the_command_lists_its_losses(cli):
    assert "It cannot hold:\n- the card's first_mes" in cli("convert", "odile", "odile.md").stdout
