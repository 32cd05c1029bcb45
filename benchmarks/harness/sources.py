"""Where each data set is published, under what licence, and how its files become rows."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

Row = dict[str, Any]
Get = Callable[[str], bytes]


class Source(NamedTuple):
    title: str
    repo: str
    commit: str
    licence: str
    fields: tuple[str, ...]
    reshape: Callable[[Get], Iterable[Row]]


def _locomo(get: Get) -> Iterator[Row]:
    """Five of the ten conversations, which are a file each."""
    with zipfile.ZipFile(io.BytesIO(get("data/locomo10.zip"))) as archive:
        files = {
            int(named[1]): name
            for name in archive.namelist()
            if (named := re.search(r"(?:^|/)[a-z_-]*(\d+)\.json$", name))
        }
        for number in (26, 41, 43, 47, 49):
            yield _conversation(f"conv-{number}", json.loads(archive.read(files[number])))


def _conversation(name: str, sample: Row) -> Row:
    chat = sample.get("conversation", sample)
    numbers = sorted(int(key[8:]) for key in chat if re.fullmatch(r"session_\d+", key))
    sessions = [_session(n, chat[f"session_{n}_date_time"], chat[f"session_{n}"]) for n in numbers]
    known = {turn["id"] for session in sessions for turn in session["turns"]}
    return {
        "id": name,
        "speakers": [chat["speaker_a"], chat["speaker_b"]],
        "sessions": sessions,
        "questions": [_question(asked, known) for asked in sample["qa"]],
    }


def _session(n: int, when: str, turns: list[Row]) -> Row:
    return {
        "n": n,
        "date_time": when,
        "iso": datetime.strptime(when, "%I:%M %p on %d %B, %Y").isoformat(),
        "turns": [
            {"id": turn["dia_id"], "speaker": turn["speaker"], "text": turn["text"]}
            | ({"caption": turn["blip_caption"]} if turn.get("blip_caption") else {})
            for turn in turns
        ],
    }


def _question(asked: Row, known: set[str]) -> Row:
    # The source has ids such as "D8:6; D9:17", "D:11:26" and "D30:05".
    cited = re.findall(r"D:?(\d+):(\d+)", " ".join(asked["evidence"]))
    ids = dict.fromkeys(f"D{int(session)}:{int(turn)}" for session, turn in cited)
    return {
        "question": asked["question"],
        "answer": None if asked.get("answer") is None else str(asked["answer"]),
        "category": asked["category"],
        "evidence": [each for each in ids if each in known],
    }


SOURCES = {
    "locomo": Source(
        "LoCoMo",
        "snap-research/locomo",
        "e76cdff4a04fce19090596d49862fe87a5c15aaa",
        "CC BY-NC 4.0, for non-commercial use only",
        ("id", "speakers", "sessions", "questions"),
        _locomo,
    ),
}
