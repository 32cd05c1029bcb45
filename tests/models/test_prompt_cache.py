"""The persona's state on disk, with the real SmolLM2-135M."""

import stat

import pytest

from ipse.models import connect, prompt_cache
from ipse.models.catalog import KNOWN_MODELS, install

PERSONA = "You are Mira, who keeps a lighthouse and speaks briefly. You are talking to Samwise."
SYSTEM = {"role": "system", "content": PERSONA}
ASKED = {"role": "user", "content": "What is the capital of France?"}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a server of its own, takes one turn, and gives the reply and its usage."""
    (path := tmp_path / "own.gguf").symlink_to(install(KNOWN_MODELS["smollm2-135m"]))
    monkeypatch.setenv("IPSE_CACHE", str(tmp_path / "cache"))

    def start(system=SYSTEM, user="", used_first=False):
        model = connect(None, str(path))
        if used_first:
            list(model.stream([SYSTEM, ASKED], max_tokens=1))
        model.preload([system, ASKED], user)
        pieces = list(model.stream([system, ASKED], max_tokens=8, temperature=0))
        model.close()
        return "".join(piece.text for piece in pieces), pieces[-1].usage

    return start


def saved():
    return sorted(prompt_cache.folder().glob("*"))


def test_a_second_start_restores_the_file_and_a_damaged_one_is_replaced(start):
    reply, usage = start()
    assert "Paris" in reply
    assert usage.cached_tokens > 15
    (file,) = saved()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]

    whole, inode = file.read_bytes(), file.stat().st_ino
    (file.parent.parent / "pin").hardlink_to(file)  # So that a new file gets another inode.
    assert start() == (reply, usage)
    assert file.stat().st_ino == inode

    file.write_bytes(whole[:-5000] + b"\x7f" * 5000)
    assert start() == (reply, usage)
    assert [path.read_bytes() for path in saved()] == [whole]


def test_the_file_ends_before_the_users_name_and_the_oldest_goes(start, monkeypatch):
    _, whole = start()
    (first,) = saved()
    size = first.stat().st_size
    monkeypatch.setattr(prompt_cache, "MAX_BYTES", size)
    _, named = start(user="Samwise")
    (second,) = saved()
    assert second.stat().st_size < size
    assert named.cached_tokens == whole.cached_tokens


def test_nothing_is_saved_from_a_server_that_has_heard_a_user(start):
    start(used_first=True)
    assert not saved()


def test_a_cache_that_cannot_be_written_only_costs_time(start):
    prompt_cache.folder().parent.mkdir()
    prompt_cache.folder().write_text("not a folder")
    reply, usage = start()
    assert "Paris" in reply
    assert usage.cached_tokens > 15
