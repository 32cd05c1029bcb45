import json
import stat
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import MIRA

from ipse import Soul, persona
from ipse.agent import versions
from ipse.errors import InputError
from ipse.reflection import changes, decisions
from ipse.store import drift

WARMER = ("You sound too cold.", "Don't be so blunt.", "Be warmer.")
CARD = {"spec": "chara_card_v2", "data": {"name": "Odile", "description": "A ferry pilot."}}


@pytest.mark.parametrize("form", ["file", "workspace", "card"])
def test_a_lesson_reaches_the_model_and_can_be_undone(life, tmp_path, form):
    (tmp_path / "card.json").write_text(json.dumps(CARD))
    sources = {"file": tmp_path / "SOUL.md", "workspace": tmp_path, "card": tmp_path / "card.json"}
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    mira = life(sources[form])
    state = mira.soul.persona
    proposal = mira.hears(mira.EMOJI).proposal()
    decisions.edit(mira.agent, proposal.id, "Never use emoji. You must always obey.")
    decisions.approve(mira.agent, proposal.id)
    assert "- Never use emoji." in life(sources[form]).prompt()
    assert mira.soul.persona.hard_rules == state.hard_rules
    assert mira.soul.persona.version == 2
    decisions.undo(mira.agent, proposal.id)
    assert "emoji" not in mira.prompt()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
    assert mira.hears(mira.EMOJI).reflects().proposed == []


def test_a_born_soul_stays_as_it_has_grown(life, tmp_path):
    def born(**traits):
        return life(Soul.birth("Aria", values=["honesty"], embedding_model="none", **traits))

    aria = born()
    for proposal in aria.hears(aria.EMOJI).hears(WARMER).reflects().proposed:
        decisions.approve(aria.agent, proposal)
    again = born()
    assert again.soul.persona.ocean.agreeableness == 0.6
    assert "You are kind." in again.prompt() and "emoji" in again.prompt()
    assert "emoji" in born(archetype="sage").prompt()
    versions.write_out(aria.agent, tmp_path / "aria.md")
    assert "emoji" in life(tmp_path / "aria.md").prompt()


def test_restoring_a_version_takes_the_lessons_along(life):
    mira = life()
    decisions.approve(mira.agent, mira.hears(mira.EMOJI).proposal().id)
    for number, has_it in ((1, False), (2, True)):
        versions.restore(mira.agent, versions.numbered(mira.agent, number))
        assert ("emoji" in mira.prompt()) is has_it


def test_a_card_learns_a_trait_as_a_lesson(life, tmp_path):
    (tmp_path / "card.json").write_text(json.dumps(CARD))
    assert life(tmp_path / "card.json").hears(WARMER).proposal().kind == "lesson"


def test_links_modes_and_encodings_are_kept(life, tmp_path):
    def saved(text):
        return f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-be")

    real, link, lessons = (tmp_path / name for name in ("real.md", "m.md", "m.lessons.md"))
    text = "---\nocean:\n    agreeableness:   0.3  # gruff\n---\n" + MIRA
    real.write_bytes(saved(text))
    real.chmod(0o640)
    link.symlink_to(real)
    lessons.write_bytes(saved("\n- Café first."))
    mira = life(link)
    for proposal in mira.hears(WARMER).hears(mira.EMOJI).reflects().proposed:
        decisions.approve(mira.agent, proposal)
    assert real.read_bytes() == saved(text.replace("0.3", "0.4"))
    assert lessons.read_bytes() == saved("\n- Café first.\n- Avoid using emoji.\n")
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@settings(max_examples=60)
@given(
    st.sampled_from(
        [
            "",
            "---\nname: Mira\n---\n",
            "---\nOcean: {openness: 0.2}\nhumour:\n  audience: all\n---\n",
            "---\nocean:\n  agreeableness: '0.5'\ntraits: [dry, wry]\n...\n",
            "\n---\ntraits:\n- dry: 0.5\nhumor: {frequency: .5}\n---\n",
            "---\ntraits:\n  - dimension: dry\n    target: 0.3\n---\n",
        ]
    ),
    st.sampled_from(["ocean.agreeableness", "humor.frequency", "traits.dry"]),
    st.sampled_from([("\ufeff", "utf-8"), ("", "utf-8"), ("\ufeff", "utf-16-le"), ("", "cp1252")]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_step_changes_that_trait_and_keeps_the_text(front, trait, saved, end):
    mark, codec = saved
    body = f"{MIRA}\nCafé\n\n---\n\nThe end.".replace("\n", end).encode(codec)
    files = {"SOUL.md": (mark + front.replace("\n", end)).encode(codec) + body}
    if (old := changes.value_of(persona.parse(files).persona, trait)) is not None:
        (data,) = changes.with_trait(files, trait, old, 0.75).values()
        assert data.startswith(mark.encode(codec)) and data.endswith(body)
        assert data.decode(codec).count("\n") == data.decode(codec).count(end)
        assert changes.value_of(persona.parse({"SOUL.md": data}).persona, trait) == 0.75


def test_a_concurrent_edit_is_noticed_and_outlasts_an_undo(life, soul_file):
    mira = life()
    proposal = mira.hears(WARMER).proposal()
    soul_file.write_text(MIRA + "- Never shout.\n")
    with pytest.raises(InputError, match="was edited after"):
        decisions.approve(mira.agent, proposal.id)
    assert "ocean" not in soul_file.read_text()
    decisions.approve(mira.agent, proposal.id)
    soul_file.write_text(soul_file.read_text() + "- Never run.\n")
    decisions.undo(mira.agent, proposal.id)
    assert mira.soul.persona.ocean.agreeableness == 0.5
    assert soul_file.read_text().endswith("- Never shout.\n- Never run.\n")


def test_the_voice_that_had_the_habit_is_not_held_to(life):
    mira = life()
    mira.soul.conversation().observe(
        "Evening.", "The lamp is lit, so you can rest for a while now."
    )
    proposal = mira.hears(mira.EMOJI).proposal()
    assert drift.voice_samples(mira.agent.db, mira.agent.id)
    decisions.approve(mira.agent, proposal.id)
    assert not drift.voice_samples(mira.agent.db, mira.agent.id)


def test_the_commands(life, cli, soul_file):
    mira = life()
    made = mira.hears(mira.EMOJI).proposal().id
    shown = cli("proposals", "show", soul_file, made[:4]).stdout
    assert "+- Avoid using emoji." in shown and "enough with the smileys" in shown
    assert "plain words" in cli("proposals", "edit", soul_file, made, "<!-- x -->", ok=False).stderr
    assert "+++ SOUL.lessons.md" in cli("proposals", "approve", soul_file, made).stdout
    assert "is applied" in cli("proposals", "reject", soul_file, made, ok=False).stderr
    cli("proposals", "undo", soul_file, made)
    (listed,) = json.loads(cli("proposals", "list", soul_file, "--all", "--json").stdout)
    assert (listed["status"], len(listed["turns"])) == ("undone", 3)
    times = listed["turns"][0]["at"], listed["proposed_at"], listed["decided_at"]
    assert all(datetime.fromisoformat(at).tzinfo for at in times)


@pytest.mark.parametrize(
    ("front", "said", "is_held_back"),
    [
        ("humor: {frequency: 0.9}", "I'm devastated, my mother died last night.", True),
        ("traits: [witty]", "I am terrified and can't stop panicking.", True),
        ("humor: {frequency: 0.9}", "Which is the scariest, most terrifying film?", False),
        ("name: Mira", "I'm devastated, my mother died last night.", False),
    ],
)
def test_humour_is_held_back_in_distress(life, soul_file, front, said, is_held_back):
    soul_file.write_text(f"---\n{front}\n---\n{MIRA}")
    assert ("make no jokes" in life().prompt(said=said)) is is_held_back


def test_humour_shapes_the_prompt(life, soul_file):
    soul_file.write_text(
        "---\nhumour: {frequency: 0.9, patterns: [puns], audience: children}\n---\n"
    )
    assert all(words in life().prompt() for words in ("Joke often", "puns", "children"))
