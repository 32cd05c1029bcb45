import codecs

import pytest
from support import MIRA, asked, flat, user

from ipse import InputError, PersonaError, Soul


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    seen = []
    for mark, line_end in ((b"", "\n"), (codecs.BOM_UTF8, "\r\n")):
        folder = tmp_path / str(len(mark))
        folder.mkdir()
        for name, text in (("SOUL.md", MIRA), ("MEMORY.md", "- The boat is called Petrel.\n")):
            (folder / name).write_bytes(mark + text.replace("\n", line_end).encode())
        with Soul.open(folder) as soul:
            seen.append((soul.persona, soul.conversation().prepare([user("My boat is called?")])))
            assert "Petrel" not in asked(soul, "My boat is called?", user="guest")
    assert seen[0] == seen[1]
    assert seen[1][0].name == "Mira"
    assert "Petrel" in flat(seen[1][1])
    assert "\ufeff" not in flat(seen[1][1])


def test_an_edit_applies_from_the_next_turn(soul, soul_file, upstream):
    chat = soul.conversation()
    soul_file.write_text(MIRA + "- Sign off as Mira.\n")
    chat.say("One")
    edited = MIRA + "- Sign off as Nell.\n"
    soul_file.write_text(edited)
    chat.say("Two")
    soul_file.write_text(edited.replace("- Sign off as Nell.\n", ""))
    chat.say("Three")
    first, second, third = map(flat, upstream.requests)
    assert "Sign off as Mira" in first
    assert "Sign off as Nell" in second
    assert "Sign off as Mira" not in second
    assert "Nell" not in third
    assert soul.persona.version == 4


def test_a_rewrite_names_the_lost_rule_and_can_be_undone(soul, soul_file, cli, caplog):
    soul_file.write_text("# Mira\nYou are free.\n")
    soul.conversation().say("Hi")
    assert "Never send email unasked" in caplog.text
    assert "Never send email unasked" in cli("events", "mira").stdout
    assert "Never send email unasked" in cli("persona", "history", "mira").stdout
    assert "-- Never send email unasked." in cli("persona", "diff", "mira").stdout
    cli("persona", "restore", "mira")
    assert soul_file.read_text() == MIRA
    assert soul.persona.version == 3
    assert "Never send email unasked." in [rule.rule for rule in soul.persona.hard_rules]


def test_a_file_that_breaks_is_reported_and_the_last_version_speaks(soul, soul_file, cli, caplog):
    broken = b"---\nocean: {openness: 7}\n---\nMy long new draft"
    soul_file.write_bytes(broken)
    assert "You are Mira" in flat(soul.conversation().prepare([user("Hi")]))
    assert "openness" in caplog.text
    assert "ipse persona restore mira" in cli("show", soul_file, ok=False).stderr
    cli("persona", "restore", soul_file)
    assert soul_file.read_text() == MIRA
    assert soul_file.with_name("SOUL.md.1.bak").read_bytes() == broken


def test_restoring_a_workspace_sets_later_files_aside_and_leaves_memory(soul_file, cli):
    folder = soul_file.parent
    with Soul.open(folder) as soul:
        original = soul.persona.hard_rules
        (folder / "AGENTS.md").write_text("## Rules\n\n- Never whistle.\n")
        (folder / "MEMORY.md").write_text("- The boat is called Petrel.\n")
        assert soul.persona.hard_rules != original
        cli("persona", "restore", folder, "1")
        assert soul.persona.hard_rules == original
    assert (folder / "AGENTS.md.1.bak").exists()
    assert (folder / "MEMORY.md").exists()


@pytest.mark.sqlite_only  # A shared home refuses the moved file until it is linked.
def test_two_files_are_two_agents_and_a_moved_one_can_be_linked(soul, soul_file, tmp_path, cli):
    soul.conversation().observe("I keep bees.", "Lovely.")
    moved = tmp_path / "elsewhere" / "SOUL.md"
    moved.parent.mkdir()
    soul_file.rename(moved)
    assert "ipse persona link mira" in cli("show", soul_file, ok=False).stderr
    assert "ipse persona link mira" in cli("show", moved).stderr
    assert "I keep bees" not in cli("prompt", moved, "How are my bees?").stdout
    with pytest.raises(PersonaError, match="mira, mira-2"):
        Soul.open("Mira")
    cli("persona", "link", "mira", moved)
    assert "I keep bees" in cli("prompt", moved, "How are my bees?").stdout


def test_birth_again_is_the_same_agent_and_can_be_given_a_file(cli, tmp_path):
    with Soul.birth("Aria", ocean={"openness": 0.9}, values=["honesty"]) as soul:
        soul.conversation().observe("I keep bees.", "Lovely.")
    with Soul.birth("Aria", ocean={"openness": 0.9}, values=["honesty"]) as soul:
        assert soul.persona.version == 1
    with Soul.birth("Aria", ocean={"openness": 0.1}) as soul:
        assert (soul.persona.version, soul.persona.ocean.openness) == (2, 0.1)
    cli("persona", "restore", "aria", "1")
    cli("persona", "link", "aria", "aria.md", "--write")
    with Soul.open(tmp_path / "aria.md") as soul:
        assert (soul.persona.ocean.openness, soul.persona.values) == (0.9, ("honesty",))
        assert "I keep bees" in asked(soul, "How are my bees?")


def test_a_mistyped_or_bad_setting_is_refused(soul_file):
    with pytest.raises(InputError, match="did you mean context_window"):
        Soul.open(soul_file, contextwindow=4096)
    with pytest.raises(InputError, match="whole number"):
        Soul.open(soul_file, context_window=True)


@pytest.mark.own_process
def test_a_loss_that_another_process_found_is_told_here_too(soul, soul_file, cli, caplog):
    soul_file.write_text("# Mira\nYou are free.\n")
    cli("config", "mira")
    assert soul.persona.version == 2
    assert "Never send email unasked" in caplog.text


def test_each_break_of_the_file_is_told_once(soul, soul_file, caplog):
    for text in ("", "", MIRA, ""):
        soul_file.write_text(text)
        assert soul.persona.name == "Mira"
    assert caplog.text.count("last good version") == 2


def test_a_link_is_one_agent_with_its_target_and_survives_being_replaced(soul_file, tmp_path):
    link = tmp_path / "link.md"
    link.symlink_to(soul_file)
    with Soul.open(link) as soul:
        soul.conversation().observe("I keep bees.", "Lovely.")
    with Soul.open(soul_file) as soul:
        assert "I keep bees" in asked(soul, "How are my bees?")
    link.unlink()
    link.write_text(MIRA + "- Never whistle.\n")
    with Soul.open(link) as soul:
        assert soul.persona.version == 2


def test_a_lone_file_is_restored_into_a_folder_as_its_soul_md(tmp_path, cli):
    (tmp_path / "kit.md").write_text(MIRA)
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "SOUL.md").write_text("# Mira\nYou are free.\n")
    cli("persona", "link", "kit.md", "folder")
    cli("persona", "restore", "mira", "1")
    assert (tmp_path / "folder" / "SOUL.md").read_text() == MIRA


def test_a_line_deleted_from_memory_md_is_not_sent_again(soul_file, upstream):
    notes = soul_file.with_name("MEMORY.md")
    notes.write_text("- The boat is called Petrel.\n\n## Rules\n\n- Never push to main.\n")
    with Soul.open(soul_file.parent, upstream=upstream.url) as soul:
        chat = soul.conversation()
        chat.say("What is the boat called?")
        notes.write_text("## Rules\n\n- Never push to main.\n")
        chat.say("Hello")
    first, second = (request["messages"] for request in upstream.requests)
    assert "Petrel" in flat(first)
    assert "Petrel" not in flat(second)
    assert "Never push to main" in second[-1]["content"]


def test_calling_the_class_says_how_to_open_a_soul():
    with pytest.raises(InputError, match=r"Soul\.open"):
        Soul("wren")
