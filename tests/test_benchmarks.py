"""The benchmarks are too slow for CI, so this checks that each starts, and what they all share."""

import io
import json
import zipfile
from argparse import Namespace

import numpy as np
import pytest
from support import user
from upstream import LoopbackServer, QuietHandler

from benchmarks import __main__ as command
from benchmarks.harness import data, figures, model, options, peers
from benchmarks.harness.records import Records
from benchmarks.instruments import appraisal, stance
from benchmarks.memory import reflection
from ipse import InputError, ModelError


@pytest.mark.parametrize("name", command.benchmarks())
def test_each_answers_help(name, capsys):
    with pytest.raises(SystemExit) as stop:
        command.run([name, "--help"])
    assert stop.value.code == 0
    assert "usage: python -m benchmarks" in capsys.readouterr().out


def test_no_two_have_one_name():
    modules = command.ROOT.glob("*/*.py")
    runnable = [path for path in modules if "\ndef main(argv" in path.read_text("utf-8")]
    assert sorted(command.benchmarks().values()) == sorted(runnable)


def test_a_wrong_name_gets_the_right_one():
    with pytest.raises(SystemExit, match="did you mean voice"):
        command.run(["vioce"])


@pytest.mark.parametrize(("argv", "turns"), [("", 5), ("--full", 50), ("--full --turns 7", 7)])
def test_a_size_is_the_usual_the_full_or_the_given(argv, turns):
    parser = options.parser(None)
    options.add_sizes(parser, turns=(5, 50))
    assert options.parse(parser, argv.split()).turns == turns


@pytest.mark.parametrize(
    ("hits", "total", "low", "high"),
    # The score method's examples in Newcombe (1998).
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611)],
)
def test_a_share_has_wilsons_interval(hits, total, low, high):
    found = figures.share(n < hits for n in range(total))
    assert found == pytest.approx((hits / total, low, high), abs=1e-4)


def test_a_bootstrap_agrees_with_the_normal_interval():
    values = np.tile([-1.0, 1.0], 200)  # A standard error of 0.05.
    for found in (figures.mean(values), figures.resampled(np.mean, values)):
        assert found == pytest.approx((0, -0.098, 0.098), abs=0.01)


def test_copies_within_a_group_narrow_nothing():
    assert figures.pooled([v] * 50 for v in range(8)) == pytest.approx(figures.mean(range(8)))


def test_a_figure_prints_only_what_is_known():
    assert f"{figures.Figure(0.82, 0.75, 0.88):.0%}" == "82% (75–88)"
    assert f"{figures.Figure(0.1, -0.2, 0.4):.1f}" == "0.1 (-0.2 to 0.4)"
    assert (f"{figures.mean([3])}", f"{figures.share([])}") == ("3.00", "none")


def test_the_statistics_have_their_textbook_values():
    assert stance.auroc(np.array([[[0.9, 0.4], [0.4, 0.1]]])) == 0.875
    assert stance.agreement(np.array([[[True, False], [False, False]]])) == 0.75
    f1 = appraisal.macro_f1(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1]))
    assert f1 == pytest.approx((2 / 3 + 4 / 5) / 2)
    assert reflection.sign_test(13, 0) == 2 / 2**13


def test_a_trial_with_a_fault_fails():
    with pytest.raises(SystemExit, match="lost a turn"):
        figures.conclude("One run", faults=["lost a turn"])


def test_a_record_is_made_once_and_a_failure_is_not_kept(tmp_path):
    with pytest.raises(ZeroDivisionError):
        Records(tmp_path, "sums").once("a", lambda: 1 / 0)
    assert Records(tmp_path, "sums").once("a", lambda: (1, "é")) == [1, "é"]
    assert Records(tmp_path, "sums").once("a", lambda: 2) == [1, "é"]


def test_a_run_that_was_cut_short_asks_only_what_is_left(upstream, tmp_path):
    def run(count):
        with model.opened(upstream.url, "mock-model", tmp_path, jobs=1) as opened:
            return opened.each(lambda n: opened.ask([user("Hi")], seed=n).reply, range(count))

    upstream.replies = ["One.", "Two.", "Three."]
    assert run(2) == ["One.", "Two."]
    upstream.status = 500
    with pytest.raises(ModelError):
        run(3)
    upstream.status, upstream.requests = 200, []
    assert run(3) == ["One.", "Two.", "Three."]
    assert [request["seed"] for request in upstream.requests] == [2]


def test_a_python_without_the_peers_is_named(tmp_path):
    with pytest.raises(InputError, match=r"requirements\.txt"):
        peers.run_job(str(tmp_path / "python"), "run.py", tmp_path, {})


class _Files(QuietHandler):
    def do_GET(self):
        files = self.server.owner.files
        body = next((files[end] for end in files if self.path.endswith(end)), None)
        self.send_response(404 if body is None else 200)
        self.end_headers()
        self.wfile.write(body or b"")


@pytest.fixture
def published(monkeypatch):
    """The bytes that a stand-in for the public host serves, by the end of their path."""
    with LoopbackServer(_Files) as host:
        host.files = {}
        monkeypatch.setattr(data, "HOST", host.origin)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield host.files


@pytest.fixture
def fetching(tmp_path):
    return Namespace(data=None, work=tmp_path)


def locomo_zip(nested):
    chat = {
        "speaker_a": "Ana",
        "speaker_b": "Bo",
        "session_10_date_time": "12:05 am on 1 March, 2023",
        "session_10": [{"speaker": "Bo", "dia_id": "D10:1", "text": "See", "blip_caption": "dog"}],
        "session_2_date_time": "1:56 pm on 8 January, 2023",
        "session_2": [{"speaker": "Ana", "dia_id": "D2:1", "text": "Hi"}],
        "session_11_date_time": "of a session that never took place",
    }
    asked = [
        {"question": "When?", "answer": 2023, "category": 2, "evidence": ["D:2:01; D10:1", "D9:9"]},
        {"question": "Why?", "adversarial_answer": "No", "category": 5, "evidence": []},
    ]
    sample = json.dumps({"qa": asked, **({"conversation": chat} if nested else chat)})
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number in (26, 30, 41, 43, 47, 49):
            archive.writestr(f"locomo10/{number}.json", sample)
            archive.writestr(f"__MACOSX/locomo10/._{number}.json", "not JSON")
    return packed.getvalue()


@pytest.mark.parametrize("nested", [False, True])
def test_locomo_is_fetched_once_with_its_licence(nested, published, fetching, capsys):
    published["locomo10.zip"] = locomo_zip(nested)
    chats = data.rows("locomo", fetching)
    assert "CC BY-NC 4.0" in capsys.readouterr().err
    assert [chat["id"] for chat in chats] == [f"conv-{n}" for n in (26, 41, 43, 47, 49)]
    assert [(session["iso"], *session["turns"]) for session in chats[0]["sessions"]] == [
        ("2023-01-08T13:56:00", {"id": "D2:1", "speaker": "Ana", "text": "Hi"}),
        (
            "2023-03-01T00:05:00",
            {"id": "D10:1", "speaker": "Bo", "text": "See", "caption": "dog"},
        ),
    ]
    answers = [(asked["answer"], asked["evidence"]) for asked in chats[0]["questions"]]
    assert answers == [("2023", ["D2:1", "D10:1"]), (None, [])]
    published.clear()
    assert data.rows("locomo", fetching) == chats


def test_the_other_sets_are_reshaped(published, fetching):
    interview = [{"question": "Who?", "reply": {"role": "Beethoven", "content": "Me."}}]
    published |= {
        "model_outputs.json": json.dumps([{"instruction": "Hi", "output": "Hello"}]).encode(),
        "00-00.json": json.dumps(interview).encode(),
        "labels.txt": b"anger\njoy",
        "dev.tsv": b'"A ""fine"" day"\t1,0\tid1\n',
        "emobank.csv": b'id,split,V,A,D,text\na,train,1,1,1,No\nb,dev,3.5,2.0,3.0,"Yes, do"\n',
    }
    voices, characters = data.rows("voices", fetching), data.rows("characters", fetching)
    assert [(row["prompt"], row["reply"]) for row in voices] == [("Hi", "Hello")] * 12
    assert [(row["question"], row["reply"]) for row in characters] == [("Who?", "Me.")] * 20
    assert data.rows("emotions", fetching) == [{"text": 'A "fine" day', "ekman": ["anger", "joy"]}]
    assert data.rows("valence", fetching) == [{"text": "Yes, do", "valence": 3.5, "arousal": 2.0}]


@pytest.mark.parametrize(
    ("served", "cause"),
    [(None, "answered 404"), (b"<html>Sign in", "damaged"), (locomo_zip(False)[:-40], "damaged")],
    ids=["missing", "a portal", "cut short"],
)
def test_a_bad_download_is_named_and_not_kept(served, cause, published, fetching):
    published["locomo10.zip"] = served
    with pytest.raises(InputError, match=f"{cause}.*--data"):
        data.rows("locomo", fetching)
    assert not list(fetching.work.iterdir())


def test_no_network_is_named(published, fetching, monkeypatch):
    monkeypatch.setattr(_Files, "do_GET", lambda _: None)
    with pytest.raises(InputError, match="check the network"):
        data.rows("locomo", fetching)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"\n", "is empty"),
        (b'{"text": "a", "valence": 3}\n{"text": "b", "val', "Line 2"),
        (b'{"text": "a"}', "with text, valence"),
        (b"\xff\xfe\xff", "Line 1"),
        (b"[]", "Line 1"),
    ],
)
def test_a_bad_file_in_the_folder_is_named(content, cause, tmp_path):
    if content:
        (tmp_path / "valence.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        data.rows("valence", Namespace(data=tmp_path))
