import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsing import read, rules, sent

from ipse.errors import PersonaError
from ipse.persona import compose, example_names, example_path, parse, read_files


@pytest.mark.parametrize(
    ("text", "name", "rule", "phrase"),
    [
        ('You are Mira, a guide.\n\nNever say "No worries".', "Mira", "Never say", "No worries"),
        ("Du bist Mira.\n\nSag niemals „Kein Ding“.", "Mira", "niemals", "Kein Ding"),
        ("Tu es Mira.\n\nNe dis jamais « Pas de souci ».", "Mira", "jamais", "Pas de souci"),
        ('Eres Mira.\n\nNunca digas "Sin problema".', "Mira", "Nunca", "Sin problema"),
        ('Você é Mira.\n\nNunca diga "Sem crise".', "Mira", "Nunca", "Sem crise"),
        ('Sei Mira.\n\nNon dire mai "Ottima domanda".', "Mira", "mai", "Ottima domanda"),
        ('Je bent Mira.\n\nZeg nooit "Goede vraag".', "Mira", "nooit", "Goede vraag"),
        ("Ты Мира.\n\nНикогда не говори «Без проблем».", "Мира", "Никогда", "Без проблем"),
        ("你是小云，一位向导。\n\n不要说“没问题”。", "小云", "不要", "没问题"),
        ("あなたはミラです。\n\n「了解」は決して言わない。", "ミラ", "決して", "了解"),
        ('당신은 미라입니다.\n\n"좋은 질문"은 절대 쓰지 마세요.', "미라", "절대", "좋은 질문"),
    ],
)
def test_languages(text, name, rule, phrase):
    persona = read(text).persona
    assert persona.name == name
    assert rule in persona.hard_rules[0].rule
    assert persona.voice_markers.forbidden_phrases == (phrase,)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Don't\n- Quote prices", ["Don't: Quote prices"]),
        ("**Never:**\n- Quote\n  prices", ["Never: Quote prices"]),
        ("## Forbidden\n- Quote prices", ["Never (Forbidden): Quote prices"]),
        ("## Don't\n- Always ask first", ["Always ask first"]),
        ("## 绝对不做\n- 绝不撒谎", ["绝不撒谎"]),
        ("| Do | Don't |\n|-|-|\n| Ask | Guess |", ["Don't: Guess"]),
        ("## Examples\nAgent: Never mix them.\n\n```\n# Rules\n- Never run\n```", []),
        ("## Boundaries\n- The humming is part of the charm", []),
    ],
)
def test_rules_read_correctly_alone(text, expected):
    assert rules("# Mira\n\n" + text) == expected


@pytest.mark.parametrize(
    "line",
    [
        'Don\'t guess - say "I do not know".',
        'Never say "Done" unless tested.',
        'Don\'t "fix" code.',
    ],
)
def test_only_outright_bans_forbid_a_phrase(line):
    assert read(f"# Mira\n\n- {line}").persona.voice_markers.forbidden_phrases == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_encodings(encoding):
    text = "# Zoé\n\n## Rules\n- Never skip the café.\n"
    document = parse({"SOUL.md": text.replace("\n", "\r\n").encode(encoding)})
    assert (document.persona, document.sections) == (read(text).persona, read(text).sections)
    assert read(unicodedata.normalize("NFD", text)) == read(text)
    assert read(f"\x1b[1m{text}\x1b[0m") == read(text)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"name": "Ida",\n"personality": "dry",\n}', r"line \d: .*comma"),
        (b"# Ida\n\nA dry\0 wit.", r"line 3 has the control character '\\x00'"),
    ],
)
def test_a_damaged_file_is_refused_by_its_line(data, cause):
    with pytest.raises(PersonaError, match=cause):
        parse({"SOUL.md": data})


def test_template_text_is_dropped_with_a_warning():
    document = read("# [Your Name]\n<!-- a\nhint -->\nA kind guide.\n\n- Won't: [Boundary]")
    assert (document.persona.name, sent(document)) == (None, "A kind guide.")
    assert "template" in document.warnings[0]


def test_front_matter_wins_and_near_misses_warn():
    document = read("---\nname: No\nsummary: x\nvaleus: [a]\nrules: [Be kind]\n---\n# Mira\nHello.")
    assert document.persona.name == "No"
    assert document.sections[0].essential == "You are No.\n- Be kind"
    [warning] = document.warnings
    assert "did you mean values" in warning


def test_contradictions_warn():
    document = read("# Mira\n- Be formal.\n- Use slang freely.\n- Always joke.\n- Never joke.")
    assert len(document.warnings) == 2


@pytest.mark.parametrize(
    ("banned", "signature", "clashes"),
    [
        ("aye", "Aye, captain", True),
        ("aye", "Said the player", False),
        ("没问题", "好的没问题", True),
    ],
)
def test_a_forbidden_signature_phrase_warns(banned, signature, clashes):
    stated = f"name: Mira\nforbidden_phrases: {banned}\nsignature_phrases: {signature}"
    assert len(read(f"---\n{stated}\n---\n").warnings) == clashes


@pytest.mark.parametrize(
    "data",
    [
        b" \n",
        b"\x00\x01\x02\xff" * 9,
        b"PK\x03\x04",
        b"\x89PNG\r\n\x1a\n",
        b'{"name": ',
        b"[" * 100_000,
        b"a" * 1_000_001,
        b"---\nname: [\n---\n",
        b"---\na: &a [x]\nb: [*a, *a]\n---\n",
        b"---\nocean: {openness: 1.5}\n---\n",
    ],
    ids=range(10),
)
def test_bad_input_is_refused_in_one_line(data):
    with pytest.raises(PersonaError, match=r"\A[^\n]*SOUL\.md[^\n]*\Z"):
        parse({"SOUL.md": data})


@pytest.mark.parametrize("ocean", [{"openness": float("nan")}, {"openness": True}, {"opennes": 1}])
def test_compose_validates(ocean):
    with pytest.raises(PersonaError, match="openness"):
        compose("Aria", ocean=ocean)


words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1).map(
    lambda text: unicodedata.normalize("NFC", text)
)


@given(words, words, words, st.floats(0, 1))
def test_compose_round_trips(name, identity, rule, score):
    text = compose(name, identity=identity, rules=[rule], values=[rule], ocean={"openness": score})
    persona = read(text).persona
    assert (persona.name, persona.identity_statement, persona.values) == (name, identity, (rule,))
    assert (persona.hard_rules[0].rule, persona.ocean.openness) == (rule, score)


MARKUP = ["\n", "\n\n", "# ", "## Don't", "- ", "Never lie.", "You are Bo.", '"', ":", "**", "```"]
MARKUP += ["|", "\n|-|\n", "<!--", "-->", "[Your Name]", "❌", "---", " ", "Agent:", "say", "> "]


@given(st.lists(st.sampled_from(MARKUP), max_size=30))
def test_name_identity_and_rules_are_always_essential(parts):
    document = read("Hello there.\n" + "".join(parts))
    persona = document.persona
    essentials = "\n".join(section.essential for section in document.sections)
    kept = [persona.name or "", persona.identity_statement, *(r.rule for r in persona.hard_rules)]
    assert all(text in essentials for text in kept)


@pytest.mark.parametrize("name", example_names())
def test_examples_open_cleanly(name):
    document = parse(read_files(example_path(name)))
    assert document.persona.name.lower() == name
    assert document.persona.hard_rules
    assert not document.warnings
