"""`ipse store`, and the ways in which both stores must read alike."""

import json
import stat
from contextlib import closing

import pytest
from click.testing import CliRunner
from support import on_disk, texts

from ipse import InputError, Soul, StoreError
from ipse.cli.store import store as command
from ipse.store import conversations, migrations, souls, transfer
from ipse.store.database import Database
from ipse.store.homes import locate


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).stdout


def contents(home):
    with closing(Database(locate(home))) as db:
        rows = {
            name: sorted(map(repr, map(tuple, db.all(f"SELECT * FROM {name}"))))
            for name in migrations.tables()
            if name != "unwiped_deletions"
        }
        return rows, db.last_id("turns"), db.last_id("memories")


@pytest.fixture
def lived(soul_file, home):
    with Soul.open(soul_file) as soul:
        chat = soul.conversation(user="Žofia", id="c")
        chat.observe("I keep bees 🐝.", "Noted.", turn="first")
        chat.observe("I am so happy today!", "Good.")
        chat.observe("I keep bees in Leeds 🐝.", "Noted again.", turn="first")
        soul.forget(soul.remember("My PIN is in the drawer", user="Žofia").id)
    return home


def test_a_backup_restores_every_row_in_place(lived, tmp_path):
    before, file = contents(lived), tmp_path / "home.backup"
    assert json.loads(run("backup", file, "--json"))["turns"] == 3
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    written = file.read_bytes()
    with Soul.open("mira") as soul:
        soul.remember("I juggle axolotls")
    with pytest.raises(InputError, match="exists already"):
        run("backup", file)
    with pytest.raises(InputError, match="not empty"):
        run("restore", file)
    assert b"axolotl" in on_disk(lived)
    run("restore", file, "--replace")
    assert contents(lived)[0] == before[0]
    assert b"axolotl" not in on_disk(lived)
    assert file.read_bytes() == written
    assert sorted(path.name for path in tmp_path.iterdir()) == ["SOUL.md", "home.backup"]


def test_a_home_moves_to_the_other_store_and_lives_on(lived, store, cluster, tmp_path):
    to = cluster.new_database() if store == "sqlite" else tmp_path / "moved"
    before = contents(lived)
    assert cluster.password not in run("move", to)
    assert contents(to) == contents(lived) == before
    with Soul.open("mira", home=to) as soul:
        soul.conversation(user="Žofia", id="c").observe("I sail a dinghy.", "Noted.")
        assert texts(soul.recall("beekeeping", user="Žofia"))[0] == "I keep bees in Leeds 🐝."
    with pytest.raises(InputError, match="not empty"):
        run("move", to)
    with pytest.raises(InputError, match="itself"):
        run("move", lived, "--replace")


def test_a_bad_backup_or_a_failure_midway_changes_nothing(lived, tmp_path, monkeypatch):
    before, file = contents(lived), tmp_path / "backup"
    run("backup", file)
    whole = file.read_bytes()
    for content in (b"", b"not a database" * 100, whole[: len(whole) // 2]):
        file.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            run("restore", file, "--replace")
    file.write_bytes(whole)

    def failing(_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(transfer, "Vector", failing)
    for arguments in (("restore", file), ("backup", file)):
        with pytest.raises(StoreError):
            run(*arguments, "--replace")
    assert (contents(lived), file.read_bytes()) == (before, whole)


def test_an_empty_home_is_no_backup(tmp_path):
    with pytest.raises(InputError, match="holds no agent"):
        run("backup", tmp_path / "backup")
    assert list(tmp_path.iterdir()) == []


def test_statements_mean_the_same_on_both_stores(home):
    with closing(Database(locate(home))) as db:
        for handle in ("b", "B", "é", "a?", "_"):
            soul = souls.create(db, handle)

        def handles(condition, *values):
            sql = f"SELECT handle FROM souls WHERE {condition} ORDER BY handle"
            return "".join(row["handle"] for row in db.all(sql, *values))

        assert handles("id NOT IN ()") == "B_a?bé"
        assert handles("id IN () OR +handle = 'a?' OR handle IN (?2, ?1)", "é", "_") == "_a?é"
        assert handles("handle LIKE ?", "b") == "Bb"
        assert souls.get(db, soul.id) == soul
        assert tuple(db.one("SELECT sum(revision + ?), avg(?) FROM souls", 2**40, 1)) == (
            5 * 2**40,
            1,
        )
        thread = conversations.Thread.stored(soul.id, "sam", "c")
        conversations.set_alias(db, thread, alias := "".join(map(chr, range(0x4E00, 0x6E00))))
        assert conversations.with_alias(db, soul.id, alias) == thread
        with pytest.raises(ZeroDivisionError), db.transaction():
            with db.transaction(user="sam"):
                souls.create(db, "inner")
            raise ZeroDivisionError
        assert "inner" not in handles("1 = 1")
