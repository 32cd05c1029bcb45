import time

import pytest
from archives import pack, theirs
from click.testing import CliRunner
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from ipse import Soul
from ipse.archive.container import cipher
from ipse.cli import ipse
from ipse.store import conversations, drift, events, fidelity, jobs, reflection, summaries, turns

REPLY = (
    "The lamp is lit and the sea is quiet tonight. I will keep that in mind, and we can talk about"
    " it again when the tide has turned. Rest well until then."
)


@pytest.fixture(autouse=True)
def no_password(monkeypatch):
    monkeypatch.delenv("IPSE_PASSWORD", raising=False)


@pytest.fixture
def cheap_keys(monkeypatch):
    """Key derivation is slow on purpose. The tests of the real one go without this."""
    monkeypatch.setattr(cipher, "Scrypt", lambda salt, size, **_: Scrypt(salt, size, 2, 8, 1))


@pytest.fixture
def run():
    """A command in this process. A refusal is raised."""
    return lambda *given: CliRunner().invoke(
        ipse, list(map(str, given)), catch_exceptions=False, standalone_mode=False
    )


@pytest.fixture
def sorrel(tmp_path):
    return pack(tmp_path / "sorrel.soul", theirs())


@pytest.fixture
def lived(tmp_path, upstream):
    """A soul with something in every table."""
    folder = tmp_path / "mira"
    folder.mkdir()
    (folder / "SOUL.md").write_text("# Mira\n\nYou are Mira, a lighthouse keeper.\n")
    (folder / "USER.md").write_text("- Keeps a tortoise called Ptolemy\n")
    with Soul.open(folder, upstream=upstream.url, model="mock-model") as soul:
        upstream.replies = [REPLY, REPLY]
        chat = soul.conversation(user="sam", id="first")
        chat.say("I live in Lisbon. I am so happy, my daughter Ines was born today!")
        (folder / "SOUL.md").write_text("# Mira\n\nYou are Mira.\n\n- Never shout.\n")
        chat.observe("Please fix this Python function for me.", "Done.", turn="t")
        chat.observe("I have moved to Oslo.", "A fine town.")
        chat.observe("Please debug this Python function.", "Mended.", turn="t")
        soul.conversation(user="kim", id="first", scope="saga").say("I breed alpacas in Wales.")
        soul.remember("My locker code word is marzipan")
        soul.remember("The ferry leaves at noon", shared=True)
        soul.pin(soul.remember("I am allergic to walnuts", user="sam", speaker="Sam").id)
        soul.conversation(user="kim").prepare([{"role": "user", "content": "Hello"}])
        soul.consolidate()
        _add_what_needs_a_model(soul._agent.db, soul._agent.id)
        yield soul


def _add_what_needs_a_model(db, soul_id):
    thread = conversations.Thread.stored(soul_id, "sam", "first")
    turn = turns.head(db, thread).id
    summary = summaries.Summary("c0ffee", "Sam moved to Oslo.", turn, signals={"voice": ["calm"]})
    summaries.put(db, thread, summary, "block")
    conversations.set_alias(db, thread, "session:sam-1")
    drift.add_probe(db, soul_id, drift.Probe(0, turn, "rules", "failed", 40, None))
    jobs.add(db, thread, "probe", turn)
    events.add(db, soul_id, "failure", "Something about conversation first.", "sam")
    events.add(db, soul_id, "persona", "The file in /home/gwen changed.")
    result = {
        "measurementId": "m-1",
        "timestamp": "2026-03-01T12:00:00+00:00",
        "substrate": {"modelId": "mock-model"},
        "metadata": {"runId": "r-1", "personaVersion": 2},
    }
    fidelity.add(db, soul_id, result, [{"role": "user", "content": "Who are you?"}])
    lesson = reflection.Proposal(
        soul_id, "p1", "lesson", "lists", "Avoid bullets.", "Asked often.", False, "d", time.time()
    )
    reflection.add_proposal(db, lesson)
    reflection.update(db, lesson, status="applied", applied_in=2)
    signal = reflection.Signal("g1", turn, "wish", "Avoid bullets.", words="no bullets, I beg")
    reflection.add_signal(db, soul_id, signal)
    reflection.attach(db, lesson, [signal])
