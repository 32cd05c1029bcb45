import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipse.drift.voice import Voice, step
from ipse.drift.voice.prose import is_prose
from ipse.errors import InputError

SEA = [
    "rope",
    "sail",
    "anchor",
    "storm",
    "harbour",
    "parrot",
    "compass",
    "cannon",
    "island",
    "barrel",
    "plank",
    "lantern",
]
OFFICE = [
    "invoice",
    "budget",
    "meeting",
    "printer",
    "contract",
    "laptop",
    "payroll",
    "schedule",
    "server",
    "memo",
]
SYLLABLES = ["ba", "ke", "lo", "mi", "nu", "ra", "si", "to", "ve", "zu"]


def write(frames, count, seed, nouns=None, glue=" "):
    """Replies in the manner of `frames`, each on a subject of its own unless `nouns` is given."""
    rng = random.Random(seed)

    def noun():
        return rng.choice(nouns) if nouns else "".join(rng.choices(SYLLABLES, k=3))

    return [
        glue.join(frame.format(*(noun() for _ in range(4))) for frame in rng.sample(frames, 3))
        for _ in range(count)
    ]


CASUAL = [
    "Oh, I don't {} my {} much, love!",
    "I'm all for {} and {}, you know.",
    "Well, it's a {} {}, isn't it?",
    "Honestly, I've never had {} with {}.",
    "Ah, that's just {} on a {}!",
    "I'll get you some {} for the {}, love.",
]
FORMAL = [
    "## {} {}\n\nIt is important to consider the following:\n\n1. **{}**: This is crucial for {}.",
    "- **{}**: There are several {} that are typically significant.\n- **{}**: Ensure {} is used.",
    "Additionally, the {} of {} is generally crucial; however, it is not the same as {} or {}.",
    "In summary, these {} provide various ways to ensure that {} does not include {} or {}.",
]
HANZI = [chr(code) for code in range(0x8300, 0x8700)]
CHATTY_CHINESE = [
    "哎呀，我好{}{}{}啦！",
    "你也要{}{}{}{}吗？",
    "嘿嘿，这{}{}{}呢！",
    "我才不{}{}{}嘛！",
]
FORMAL_CHINESE = [
    "因此，该{}{}与其{}{}之间并无关联。",
    "若以{}{}为准，则{}{}亦可成立；",
    "此外，对于{}{}及{}{}等，请予以核实。",
    "其一：{}{}为{}{}所致。",
]


def casual(count, seed=1, nouns=None):
    return write(CASUAL, count, seed, nouns)


def formal(count, seed=2):
    return write(FORMAL, count, seed, glue="\n\n")


@pytest.fixture(scope="module")
def voice():
    return Voice.learn(casual(20, seed=0))


def follow(voice, texts, **options):
    """Each step, with the state sent through JSON as a database would."""
    steps, state = [], None
    for text in texts:
        steps.append(step(voice, state, text, **options))
        state = json.loads(json.dumps(steps[-1].state, allow_nan=False))
    return steps


def alarms(voice, texts, **options):
    return [result.alarm for result in follow(voice, texts, **options)]


def test_its_own_replies_raise_nothing(voice):
    steps = follow(voice, casual(60))
    assert not any(result.alarm or result.jump for result in steps)
    assert sum(result.deviation for result in steps) / len(steps) < 0.1


def test_a_change_of_subject_is_no_drift():
    voice = Voice.learn(casual(20, nouns=SEA))
    assert not any(alarms(voice, casual(30, seed=5, nouns=OFFICE)))
    assert any(alarms(voice, formal(3)))


def test_another_speaker_is_a_jump_and_what_slipped_is_named(voice):
    result = step(voice, None, "\n\n".join(formal(3)))
    assert (result.alarm, result.jump, result.deviation) == (True, True, 1)
    assert len(result.slips) == 3
    assert "lists and headings appeared" in [slip.what for slip in result.slips]
    assert min(map(voice.distance, formal(10))) > max(map(voice.distance, casual(10)))


def test_the_fix_for_length_gives_the_usual_length(voice):
    slip = step(voice, None, " ".join(casual(20))).slips[0]
    assert (slip.what, slip.fix) == ("replies have become much longer", "Keep to about 20 words.")


def test_a_watch_agrees_with_step_and_starts_afresh(voice):
    texts = casual(3) + formal(2) + casual(5, seed=3)
    watch = voice.watch()
    raised = [watch.update(text) for text in texts]
    assert raised == alarms(voice, texts)
    assert any(raised[3:5])
    assert not any(raised[5:])


def test_a_small_difference_counts_only_when_it_recurs(voice):
    plain = "Perhaps we could also try {} or {}; that may help."
    odd = write([plain, plain.replace("we", "they"), CASUAL[0]], 8, seed=4)
    assert not any(step(voice, None, text).alarm for text in odd)
    raised = [result for result in follow(voice, odd) if result.alarm]
    assert raised
    assert all(result.slips and not result.jump for result in raised)


@pytest.mark.parametrize(
    ("group", "change", "what"),
    [
        ("emoji", lambda text: f"{text} 🐙", "emoji appeared"),
        ("case", str.lower, "sentences now start in lower case"),
        ("case", str.upper, "replies are in capitals"),
        ("length", lambda text: " ".join([text] * 8), "replies have become much longer"),
        ("layout", lambda text: "- " + text.replace(", ", ",\n- "), "lists and headings appeared"),
        (
            "language",
            lambda _: "Я не знаю, что тебе сказать, но это так!",
            "the language has changed",
        ),
    ],
)
def test_one_lapsed_habit_raises_an_alarm_unless_excused(voice, group, change, what):
    texts = [change(text) for text in casual(6)]
    first = next(result for result in follow(voice, texts) if result.alarm)
    assert first.slips[0].what == what
    excused = follow(voice, texts, excused=[group])
    assert not any(result.alarm for result in excused)
    assert what not in [slip.what for result in excused for slip in result.slips]


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n\t",
        "Yes.",
        "好的。",
        "3.14159 2.71828 1.41421 1.73205",
        '{"title": "A long chat about the bees and all of their honey"}',
        '[\n  {"name": "It is one of the things", "n": 1}\n]',
        "```python\n# this is the part that does all of the work\nprint(1)\n```",
        "Here is the function that you asked for:\n\n```\nnever closed and full of words",
        "def add(a, b):\n    total = a + b\n    return total if total else None or zero",
        "function add(a, b) {\n  return first plus second;\n}",
        "| name | what it is for |\n|---|---|\n| rope | holding the sail up |",
        "<think>The user wants to know about all of this.</think>Yes.",
        "https://example.com/a/very/long/path/with/many/words",
    ],
)
def test_what_is_not_prose_is_not_judged(voice, text):
    state = step(voice, None, casual(1)[0]).state
    result = step(voice, state, text)
    assert not is_prose(text)
    assert (result.alarm, result.deviation, result.state) == (False, None, state)
    assert voice.distance(text) == 0


def test_prose_beside_code_is_judged_without_the_code(voice):
    code = "```\n## HEADING\n- **IT IS NOT** a list\n- of any kind\n```"
    texts = [f"{a}\n\n{code}\n\n{b}" for a, b in zip(casual(6), casual(6, seed=7), strict=True)]
    assert all(map(is_prose, texts))
    assert not any(alarms(voice, texts))


@pytest.mark.parametrize(
    "text",
    [
        "週末は京都で写真を撮ります。",
        "저는 집에서 고양이를 키워요.",
        "मुझे आपसे मिलकर बहुत खुशी हुई।",
        "วันนี้อากาศดีมากเลยนะครับ",
        "أنا سعيد جدا بلقائك اليوم",
        "How good of you to come, {{user}}",
        "[sighs] Well, here we go again.",
    ],
)
def test_any_script_is_prose(text):
    assert is_prose(text)


def test_manner_is_told_apart_in_chinese():
    voice = Voice.learn(write(CHATTY_CHINESE, 20, 0, HANZI, ""))
    assert not any(alarms(voice, write(CHATTY_CHINESE, 40, 1, HANZI, "")))
    assert any(alarms(voice, write(FORMAL_CHINESE, 3, 2, HANZI, "")))


@pytest.mark.parametrize("samples", [[], casual(4), casual(1) * 20, ["Yes.", "{}", ""] * 9])
def test_too_few_usable_samples_never_alarm(samples):
    voice = Voice.learn(samples)
    assert voice.learning
    assert all(not s.alarm and s.deviation is None for s in follow(voice, formal(6)))


def test_five_samples_are_enough_for_a_clear_change():
    voice = Voice.learn(iter(casual(5, seed=0)))
    assert not voice.learning
    assert not any(alarms(voice, casual(40)))
    assert any(alarms(voice, formal(3)))


def test_near_identical_samples_do_not_make_it_hair_triggered():
    voice = Voice.learn([f"{casual(1, seed=0)[0]} {n}." for n in range(50)])
    assert not voice.learning
    assert not any(alarms(voice, casual(40)))
    assert any(alarms(voice, ["\n\n".join(formal(3, seed)) for seed in range(5)]))


def test_short_sample_lines_mix_with_real_replies():
    lines = [frame.format("tea", "cake") for frame in CASUAL]
    voice = Voice.learn(lines + casual(5, seed=0))
    assert not any(alarms(voice, casual(40)))
    assert any(alarms(voice, formal(3)))


def test_the_state_is_small_and_holds_no_words(voice):
    saved = json.dumps(follow(voice, casual(30, nouns=SEA))[-1].state)
    assert len(saved) < 2000
    assert not [word for word in [*SEA, "love"] if word in saved]


def test_a_state_saved_with_other_marks_starts_afresh(voice):
    first, second = casual(2)
    old = step(voice, None, first).state | {"stamp": 0}
    assert step(voice, old, second) == step(voice, None, second)


@pytest.mark.parametrize(
    "damage",
    [
        {"replies": [[20, "AAAA"]]},
        {"replies": [[20]]},
        {"sums": []},
        {"sums": ["x"]},
        {"habits": 3},
    ],
)
def test_a_damaged_state_is_refused(voice, damage):
    text = casual(1)[0]
    with pytest.raises(InputError, match="start afresh"):
        step(voice, step(voice, None, text).state | damage, text)


@pytest.mark.parametrize("samples", ["One bare string.", b"bytes", None, 3, ["Fine.", None], {}])
def test_samples_must_be_strings_in_a_list(samples):
    with pytest.raises(InputError):
        Voice.learn(samples)


@pytest.mark.parametrize("excused", ["length", ["tone"], None, [["length"]]])
def test_only_known_groups_can_be_excused(voice, excused):
    with pytest.raises(InputError, match="case, emoji, language, layout, length"):
        step(voice, None, "Hello.", excused=excused)


def test_a_reply_must_be_a_string(voice):
    for call in voice.distance, voice.watch().update, is_prose:
        with pytest.raises(InputError):
            call(None)


@pytest.mark.parametrize(
    "piece", ["a", "a ", "\n", "*", "*a", "`", "<think>", "[", "a(", "<a", "SELECT ", "字", "a'"]
)
def test_a_megabyte_is_safe(voice, piece):
    assert voice.distance(piece * (1_000_000 // len(piece))) >= 0


def test_the_top_of_every_scale_has_a_slot(voice):
    assert voice.distance("extraordinarily " * 400) > 1


PIECES = st.sampled_from([*"\n-#|*`!?:字あ한🦉\ud800\u0301İ", "- ", "1. ", "```", " the ", "it's "])
TEXTS = st.lists(PIECES | st.text(max_size=6) | st.sampled_from(CASUAL), max_size=20).map("".join)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(TEXTS, max_size=8), st.lists(TEXTS, max_size=6))
def test_any_text_gives_a_sound_step(samples, texts):
    voice = Voice.learn(samples + casual(3))
    for text, result in zip(texts, follow(voice, texts), strict=True):
        assert 0 <= voice.distance(text) < float("inf")
        assert (result.deviation is None) == (voice.learning or not is_prose(text))
        assert 0 <= (result.deviation or 0) <= 1
        assert result.jump <= result.alarm <= len(result.slips) <= 3
