"""A bad archive is refused and changes nothing. A bad entry is reported, and costs no other."""

import json
import shutil
import zipfile

import pytest
from archives import (
    as_lines,
    document,
    entry,
    members,
    pack,
    pack_signed,
    records,
    rows,
    theirs,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from support import texts

from ipse import InputError, Soul
from ipse.archive.container import names

ENTRIES = "memories/entries.jsonl"


@pytest.fixture
def ours(tmp_path):
    with Soul.birth("Aria", home=tmp_path / "first", embedding_model="none") as soul:
        soul.remember("I owe Kim 10 euros", user="sam")
        soul.conversation(user="sam").observe("I keep bees.", "Good.")
        soul.export(path := tmp_path / "aria.soul")
    return path


def test_a_part_is_written_over_itself_but_not_over_a_backup(ours, tmp_path):
    backup, shared = ours.read_bytes(), tmp_path / "shared.soul"
    with Soul.open("aria", home=tmp_path / "first", embedding_model="none") as soul:
        for part in ({"sharing": True}, {"user": "sam"}):
            with pytest.raises(InputError, match="leave out"):
                soul.export(ours, **part)
        soul.export(shared, sharing=True)
        soul.export(shared, sharing=True)
    assert ours.read_bytes() == backup
    assert not list(tmp_path.glob(".ipse-draft*"))


def test_a_persona_given_to_import_is_not_called_damaged(cli, soul_file):
    assert "needs no import" in cli("import", soul_file, ok=False).stderr


def test_sharing_the_private_key_is_pointed_out(ours, cli, tmp_path):
    command = ("export", "aria", "s.soul", "--sharing", "--keys", "--home", tmp_path / "first")
    assert "can sign as this agent" in cli(*command).stderr


def refused(path, home, cause, **options):
    Soul.birth("Bystander", home=home).close()
    before = rows(home)
    with pytest.raises(InputError, match=cause) as caught:
        Soul.open(path, home=home, **options)
    assert "\n" not in str(caught.value)
    assert rows(home) == before


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"../evil.txt": b""}, "leaves its folder"),
        ({"a\\..\\..\\evil.txt": b""}, "leaves its folder"),
        ({"/tmp/evil.txt": b""}, "leaves its folder"),
        ({"C:evil.txt": b""}, "leaves its folder"),
        ({"./soul.json": b"{}"}, "twice"),
        ({"manifest.json": {"format_version": "2.0.0"}}, "newer format"),
        ({"manifest.json": {"ipse": {"format": 2}, "encrypted": True}}, "newer format"),
        ({"manifest.json": b"[" * 100_000}, "not valid JSON"),
        ({"soul.json": b'{"identity": {"na'}, "not valid JSON"),
        ({"soul.json": {"identity": {}}}, "no identity.name"),
        ({"soul.json": {"identity": {"name": "X", "core_values": 7}}}, "persona cannot be used"),
        ({"memory/social.json": b'[{"type": "social", "content": "x"}, {"ty'}, "not a JSON array"),
        ({"memory/social.json": {}}, "not a JSON array"),
    ],
)
def test_a_bad_archive(tmp_path, home, changed, cause):
    refused(pack(tmp_path / "bad.soul", theirs() | changed), home, cause)


def test_what_is_no_archive(tmp_path, home):
    (tmp_path / "empty.soul").touch()
    refused(tmp_path / "empty.soul", home, "not a zip")
    refused(pack(tmp_path / "photos.zip", {"cat.png": b""}), home, "not a .soul archive")


def test_a_link_in_a_folder(sorrel, tmp_path, home):
    shutil.unpack_archive(sorrel, tmp_path / "folder", "zip")
    (tmp_path / "folder" / "notes").symlink_to(sorrel)
    refused(tmp_path / "folder", home, "is a link")


def test_a_persona_file_that_would_be_restored_outside_its_folder(ours, home):
    agent = document(ours, "ipse/agent.json")
    files = agent["persona_versions"][0]["files"]
    files["../AGENTS.md"] = files["SOUL.md"]
    refused(pack_signed(ours, members(ours) | {"ipse/agent.json": agent}), home, "within a persona")


def test_an_archive_that_unpacks_past_the_limit(sorrel, home, monkeypatch):
    monkeypatch.setattr(names, "MAX_PIECE", 2**20)
    with zipfile.ZipFile(sorrel, "a", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("zeros", bytes(2**23))
    refused(sorrel, home, "past the limit of 1 MiB for one member")
    monkeypatch.setattr(names, "PLAUSIBLE", 2**20)
    refused(sorrel, home, "past the limit of .* for an archive of its size")


@pytest.mark.sqlite_only
def test_any_cut_or_flipped_byte_is_refused_or_harmless(ours, tmp_path, home):
    whole, path = ours.read_bytes(), tmp_path / "hurt.soul"

    @settings(max_examples=60)
    @given(st.integers(0, len(whole) - 1), st.booleans())
    def check(place, is_cut):
        rest = b"" if is_cut else bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        path.write_bytes(whole[:place] + rest)
        try:
            with Soul.open(path, embedding_model="none") as soul:
                assert texts(soul.memories(user="sam")) == ["I owe Kim 10 euros", "I keep bees."]
        except InputError:
            assert not home.exists()
        else:
            assert not is_cut
            shutil.rmtree(home)

    check()


def test_passwords(soul, tmp_path, cheap_keys, monkeypatch, run):
    monkeypatch.setenv("IPSE_PASSWORD", "right")
    run("export", "mira", path := tmp_path / "a.soul", "--encrypt")
    assert "Mira" in run("show", path, "--home", tmp_path / "new").stdout
    refused(path, tmp_path / "new", "password does not open", password="wrong")
    monkeypatch.delenv("IPSE_PASSWORD")
    refused(path, tmp_path / "new", "is encrypted")
    with pytest.raises(InputError, match="IPSE_PASSWORD"):
        run("export", "mira", path, "--encrypt")
    nonces = [data[16:28] for name, data in members(path).items() if name != "manifest.json"]
    assert len(set(nonces)) == len(nonces)


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        (ENTRIES, lambda data: data.replace(b"10 euros", b"90 euros"), "was changed"),
        ("memory/semantic.json", lambda data: data.replace(b"10", b"90"), "was changed"),
        ("manifest.json", lambda data: data.replace(b'"ipse"', b'"x"'), "was changed"),
        ("ipse/turns.jsonl", lambda _: None, "is missing"),
        ("ipse/signature.json", lambda _: None, "signature is missing"),
        ("ipse/signature.json", lambda data: data.replace(b'"dna.md"', b'"x"'), "not valid"),
        ("ipse/private.key", lambda _: bytes(32), "was added"),
    ],
)
def test_an_edit_is_noticed(ours, home, run, member, change, cause):
    assert run("verify", ours).return_value == 0
    edited = members(ours) | {member: change(members(ours).get(member))}
    pack(ours, {name: data for name, data in edited.items() if data is not None})
    refused(ours, home, cause)
    verified = run("verify", ours, "--json")
    assert (verified.return_value, cause in verified.stdout) == (1, True)
    assert json.loads(run("import", ours, "--accept-altered", "--json").stdout)["signer"] is None


def test_a_new_signature_is_told_from_the_old(ours, sorrel, run, cli):
    signer = document(ours, "ipse/signature.json")["signer"]
    assert run("verify", ours, "--signer", signer).return_value == 0
    pack_signed(ours, members(ours))
    assert "not by did:key" in cli("verify", ours, "--signer", signer, ok=False).stderr
    assert run("verify", sorrel).return_value == 1
    for path in (ours, sorrel):
        with pytest.raises(InputError, match="was not imported"):
            run("import", path, "--signer", signer)


def test_a_bad_entry_of_theirs_costs_only_itself(tmp_path, caplog):
    bad = [entry("b1", "secret", "ada", importance=99), entry("b2", "x", ""), 7, {"type": "core"}]
    given = theirs()
    given["memory/semantic.json"][1:1] = bad
    given["soul.json"]["bonds_per_user"]["bo"]["bond_strength"] = "high"
    with Soul.open(pack(tmp_path / "a.soul", given), embedding_model="none") as soul:
        assert texts(soul.memories(user="ada")) == ["Ada dreamt of whales", "User lives in Bergen"]
        assert soul.relationship(user="ada").bond == 61.5
    assert caplog.text.count("was skipped") == 5
    assert 'Entry 2 of "memory/semantic.json" was skipped: importance' in caplog.text
    assert "secret" not in caplog.text


def test_an_archive_of_ours_with_a_bad_record_never_passes_for_whole(
    ours, cli, tmp_path, other_home
):
    (turn,) = records(ours, "ipse/turns.jsonl")
    spoilt = members(ours) | {"ipse/turns.jsonl": as_lines([turn | {"at": "noon"}])}
    bad, there = pack_signed(tmp_path / "bad.soul", spoilt), ("--home", str(other_home))
    cause = 'Entry 1 of "ipse/turns.jsonl" was skipped: at must be a number'
    refused(bad, other_home, f"{cause}.*run: ipse import .*bad.soul")
    assert cause in cli("show", bad, *there, ok=False).stderr

    cli("import", ours, *there)
    before = rows(other_home)
    assert "ipse import --copy" in cli("import", bad, "--replace", *there, ok=False).stderr
    assert rows(other_home) == before

    assert "aria-2 lacks" in cli("import", bad, "--copy", *there, ok=False).stderr
    with Soul.open("aria-2", home=other_home, embedding_model="none") as rest:
        assert texts(rest.memories(user="sam")) == ["I owe Kim 10 euros", "I keep bees."]
    assert "another state" in cli("import", bad, *there, ok=False).stderr


WRONG = [None, -1, 1e300, "x", "\ud800", [[]], {"x": {}}, True]


def test_a_bad_record_of_ours_costs_only_itself(lived, tmp_path, run, upstream):
    lived.export(path := tmp_path / "a.soul")
    given = members(path)
    for name in [name for name in given if name.endswith(".jsonl")]:
        last = records(path, name)[-1]
        spoilt = [last | {key: wrong} for key in last for wrong in WRONG]
        for key, inner in last.items():
            for part in inner if isinstance(inner, dict) else ():
                spoilt += [last | {key: inner | {part: wrong}} for wrong in WRONG]
        if name in (ENTRIES, "ipse/turns.jsonl"):
            first = "m" if name == ENTRIES else 1000
            spoilt = [
                each | {"id": first + type(first)(n)} if each["id"] == last["id"] else each
                for n, each in enumerate(spoilt)
            ]
        given[name] = b"{not json\n" + given[name] + as_lines(spoilt)
    imported = run("import", pack_signed(path, given), "--home", tmp_path / "new", "--json")
    assert json.loads(imported.stdout)["skipped"] > 500
    assert imported.return_value == 1
    with Soul.open("mira", home=tmp_path / "new", upstream=upstream.url, model="m") as soul:
        assert set(texts(lived.memories(user="sam"))) <= set(texts(soul.memories(user="sam")))
        soul.conversation(user="sam", id="first").say("What am I allergic to?")
        assert "walnuts" in str(upstream.requests[-1])
        soul.export(tmp_path / "again.soul")
