import errno
import hashlib
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from upstream import LoopbackServer, QuietHandler

from ipse.errors import ModelError
from ipse.models import download

WEIGHTS = random.Random(0).randbytes(300_000)


class HubHandler(QuietHandler):
    """Like the real hub: the checksum is on a redirect, and the bytes are behind it."""

    def do_HEAD(self):
        hub = self.server.owner
        hub.tokens.append(self.headers.get("Authorization"))
        if waits := hub.busy.get(self.command):
            self.send_response(429)
            self.send_header("Retry-After", waits.pop(0))
            self.send_header("Content-Length", "0")
            return self.end_headers()
        self.send_response(hub.status)
        self.send_header("Location", f"{hub.cdn}/cdn")
        self.send_header("X-Linked-Size", str(len(hub.content)))
        self.send_header("X-Linked-Etag", f'"{hub.digest}"')
        return self.end_headers()

    def do_GET(self):
        if self.path != "/cdn":
            return self.do_HEAD()
        hub = self.server.owner
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
        hub.starts.append(start)
        hub.tokens.append(self.headers.get("Authorization"))
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(hub.content) - start))
        self.end_headers()
        return self.wfile.write(hub.content[start : hub.cut])


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with LoopbackServer(HubHandler) as hub:
        hub.content, hub.digest = WEIGHTS, hashlib.sha256(WEIGHTS).hexdigest()
        hub.status, hub.ranges, hub.cut, hub.starts = 302, True, None, []
        hub.cdn, hub.tokens, hub.busy = "", [], {}
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setenv("HF_ENDPOINT", hub.origin)
        monkeypatch.setenv("IPSE_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield hub


def fetch():
    return (download.fetch("a/b", ["onnx/w.bin"], purpose="a test") / "onnx/w.bin").read_bytes()


def interrupt(hub):
    hub.cut = 100_000
    with pytest.raises(ModelError, match="run again"):
        fetch()
    hub.cut, hub.starts = None, []


def test_it_states_the_size_then_needs_no_network(hub, capsys):
    assert fetch() == WEIGHTS
    said = capsys.readouterr().err
    assert said.startswith("Downloading 300 kB for a test")
    assert "\r" not in said
    hub.status = 500
    assert fetch() == WEIGHTS
    assert capsys.readouterr().err == ""


def test_a_terminal_gets_a_bar(hub, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    fetch()
    assert "100%" in capsys.readouterr().err


def test_the_token_goes_to_the_hub_and_not_where_it_redirects(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_abc\n")
    with LoopbackServer(HubHandler) as cdn:
        cdn.content, cdn.ranges, cdn.cut, cdn.starts, cdn.tokens = WEIGHTS, True, None, [], []
        hub.cdn = cdn.origin
        assert fetch() == WEIGHTS
    assert (hub.tokens, cdn.tokens) == (["Bearer hf_abc"] * 2, [None])


def test_a_malformed_token_is_refused_and_not_shown(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_a\nb")
    with pytest.raises(ModelError, match="HF_TOKEN holds") as caught:
        fetch()
    assert "hf_a" not in str(caught.value)


def test_a_busy_hub_is_waited_for_as_long_as_it_asks(hub, monkeypatch):
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=(waits := []).append))
    hub.busy = {"HEAD": ["7", "soon"], "GET": ["3"]}
    assert fetch() == WEIGHTS
    assert waits == [7, 10, 3]


@pytest.mark.parametrize("waits", [["0"] * 6, ["86400"]])
def test_a_hub_that_stays_busy_is_an_error(hub, waits):
    hub.busy = {"HEAD": waits}
    with pytest.raises(ModelError, match=r"answered 429.*HF_TOKEN"):
        fetch()


@pytest.mark.parametrize(("ranges", "start"), [(True, 100_000), (False, 0)])
def test_it_resumes_where_the_server_can(hub, ranges, start):
    interrupt(hub)
    hub.ranges = ranges
    assert fetch() == WEIGHTS
    assert hub.starts == [start]


def test_a_file_that_changed_meanwhile_starts_afresh(hub):
    interrupt(hub)
    hub.content, hub.digest = b"new", hashlib.sha1(b"blob 3\0new").hexdigest()
    assert fetch() == b"new"
    assert not list(download.cache_dir().rglob("*.part"))


def test_damage_is_noticed_and_not_kept(hub):
    hub.content = WEIGHTS[::-1]
    with pytest.raises(ModelError, match="damaged"):
        fetch()
    hub.content = WEIGHTS
    assert fetch() == WEIGHTS


def test_callers_at_the_same_time_download_once(hub):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: fetch(), range(4))) == [WEIGHTS] * 4
    assert hub.starts == [0]


def test_too_little_space_is_refused_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(ModelError, match=r"needs 300 kB.*IPSE_CACHE"):
        fetch()
    assert not hub.starts


def test_a_disk_that_fills_up(hub, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(download.os, "fsync", full)
    with pytest.raises(ModelError, match="is full"):
        fetch()


def test_offline_missing_and_unwritable(hub, monkeypatch):
    hub.status = 404
    with pytest.raises(ModelError, match="answered 404"):
        fetch()
    monkeypatch.setenv("IPSE_CACHE", __file__)
    with pytest.raises(ModelError, match="Cannot write"):
        fetch()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE"):
        fetch()
