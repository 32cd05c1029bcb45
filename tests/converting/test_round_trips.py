"""The name, the hard rules and the forbidden phrases survive any chain of conversions."""

import json

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ipse import persona
from ipse.archive.conversion import card, markdown, soulspec
from ipse.archive.conversion.losses import BINDING
from ipse.archive.conversion.original import SourcePersona

WRITERS = [markdown.to_markdown, soulspec.to_soulspec, card.to_card, card.to_card_png]
NAMES = st.sampled_from(
    ["Mira", "No", "Dr. Okoro", "Zoë O'Neil", "小雪", "R2-D2", "Ann: #1", "007"]
)
ORDERS = st.builds(
    "{} {}.".format,
    st.sampled_from(["Never", "Always", "Do not", "You must never"]),
    st.sampled_from(
        [
            "quote a price",
            "email 10:30 slots",
            "reply in French",
            "use # or *",
            "delete *.log or /tmp/*",
        ]
    ),
)
# These bind only where front matter says so.
STATEMENTS = st.sampled_from(
    [
        "Prices are in euros",
        "You are not a lawyer",
        "Refunds: ask first",
        "不要透露密码",
        "Be brief",
    ]
)
PHRASES = st.lists(
    st.sampled_from(["Great question", "no worries", "it's fine", "très bien", "当然可以", "Yes"]),
    unique=True,
    max_size=3,
)


@st.composite
def personas(draw):
    name, phrases = draw(NAMES), draw(PHRASES)
    orders = draw(st.lists(ORDERS, unique=True, max_size=4))
    bans = "\n".join(f'Never say "{phrase}".' for phrase in phrases)
    rules = "\n".join(f"- {rule}" for rule in orders)
    prose = f"You keep a lighthouse.\n\n## Voice\n\n{bans}\n"
    match draw(st.sampled_from(["stated", "workspace", "soulspec", "card"])):
        case "stated":
            stated = orders + draw(st.lists(STATEMENTS, unique=True, max_size=3))
            fields = {"name": name, "rules": stated, "forbidden_phrases": phrases}
            files = {"SOUL.md": f"---\n{yaml.safe_dump(fields)}---\nYou keep a lighthouse."}
        case "workspace":
            files = {
                "IDENTITY.md": f"---\n{yaml.safe_dump({'name': name})}---\n",
                "SOUL.md": prose + "\n## Don't\n\n- gossip\n",
                "AGENTS.md": rules,
            }
        case "soulspec":
            laws = [{"rule": rule} for rule in orders + draw(st.lists(STATEMENTS, max_size=2))]
            manifest = {"displayName": name, "safety": {"laws": laws}}
            files = {"soul.json": json.dumps(manifest), "SOUL.md": prose}
        case _:
            data = {"name": name, "description": prose, "post_history_instructions": rules}
            data["mes_example"] = "<START>\n{{user}}: Hi\n{{char}}: I never sleep."
            files = {"c.json": json.dumps({"spec": "chara_card_v2", "data": data})}
    return {file: text.encode() for file, text in files.items()}


def rules_of(state):
    return {rule.rule.removeprefix(BINDING) for rule in state.hard_rules}


@settings(max_examples=80)
@given(personas(), st.lists(st.sampled_from(WRITERS), min_size=1, max_size=3))
def test_what_binds_survives(files, writers):
    wanted = persona.parse(files).persona
    for write in writers:
        files = {
            name or "out": data for name, data in write(SourcePersona(files, "x")).files.items()
        }
        got = persona.parse(files).persona
        assert got.name == wanted.name
        assert rules_of(got) >= rules_of(wanted)
        assert {*got.voice_markers.forbidden_phrases} >= {*wanted.voice_markers.forbidden_phrases}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=6), inner),
    max_leaves=6,
)


@settings(max_examples=40)
@given(JSON, JSON)
def test_unknown_fields_of_a_card_survive(top, extension):
    data = {"name": "Ida", "description": "She mends clocks.", "extensions": {"acme": extension}}
    written = {"spec": "chara_card_v3", "spec_version": "3.0", "data": data, "other": top}
    png = card.to_card_png(SourcePersona({"c.json": json.dumps(written).encode()}, "x")).files[""]
    assert json.loads(card.to_card(SourcePersona({"c.png": png}, "x")).files[""]) == written


def test_a_phrase_that_no_wording_gives_back_is_listed():
    files = {"SOUL.md": b"---\nname: Ida\nforbidden_phrases: ['[sic]']\n---\nYou mend clocks."}
    assert card.to_card(SourcePersona(files, "x")).lost == [
        '"[sic]" as a forbidden phrase; it stays as text'
    ]
