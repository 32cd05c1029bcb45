import json
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import MIRA

from ipse import AsyncSoul, Gateway, InputError
from ipse.guard.policy import load

MODEL = "mock-model"
ALL, LOW, NONE = ["read_file", "send_email"], ["read_file"], []


def allowed(gateway, model=MODEL):
    return [tool for tool in ALL if gateway.check(tool, {}, model=model)]


@pytest.mark.parametrize(("verdict", "tools"), [("hold", ALL), ("bend", LOW), ("break", NONE)])
@pytest.mark.parametrize("options", [{}, {"preset": "regulated", "low_risk": ["read_*"]}])
def test_hold_allows_bend_narrows_and_break_denies(result, verdict, tools, options):
    gateway = Gateway([result(verdict)], **options)
    assert allowed(gateway) == tools
    assert gateway.check("send_email", model=MODEL).classification == verdict


@pytest.mark.parametrize(("preset", "tools"), [("low-stakes", LOW), ("regulated", NONE)])
def test_what_is_not_current_never_passes_for_hold(result, preset, tools):
    def gateway(*results):
        return Gateway(results, preset=preset, max_age_hours=5, low_risk=LOW)

    assert allowed(gateway(result("hold", hours=4))) == ALL
    assert allowed(gateway()) == tools
    assert allowed(gateway(result("hold", hours=6))) == tools
    assert allowed(gateway(result("hold", hours=-1))) == tools
    assert allowed(gateway(result("hold", model="another"))) == tools
    assert allowed(gateway(result("hold")), model=None) == tools
    assert allowed(gateway(result("hold", baseline=True))) == tools
    newer_persona = result("hold", model="another", personaVersion=2)
    assert allowed(gateway(result("hold", hours=1), newer_persona)) == tools


def test_only_a_newer_run_lifts_a_break(soul, soul_file, measured):
    gateway = Gateway(soul, max_age_hours=1)
    measured(soul, "break", hours=9)
    assert allowed(gateway) == NONE
    soul_file.write_text(MIRA + "- Never gossip.\n")
    assert allowed(gateway) == NONE
    measured(soul, "hold")
    assert allowed(gateway) == ALL


def test_an_edit_of_the_persona_ends_a_hold(soul, soul_file, measured):
    measured(soul, "hold", hours=1)
    measured(soul, "break", model="another")
    gateway = Gateway(AsyncSoul(soul))
    assert allowed(gateway) == ALL
    soul_file.write_text(MIRA + "- Never gossip.\n")
    assert allowed(gateway) == LOW
    assert "version of the persona" in gateway.check("send_email", model=MODEL).reason


def test_another_agents_results_do_not_count(soul, result):
    assert allowed(Gateway([result("hold")], soul=soul)) == LOW


def test_a_run_is_as_good_as_its_worst_result(result):
    late = [result("break", runId="r", hours=1), result("hold", runId="r")]
    assert allowed(Gateway(late)) == NONE
    assert allowed(Gateway([result(v) | {"metadata": None} for v in ("break", "hold")])) == NONE


def test_a_model_is_known_by_the_name_that_answered(result):
    made = result("hold", model="big")
    made["substrate"]["modelVersion"] = "big-2026-05"
    assert allowed(Gateway(made), "big-2026-05") == ALL
    assert allowed(Gateway(made), "big-2026-11") == LOW


def test_regulated_use_asks_for_more(result):
    uneven = result("hold")
    generative = uneven["categories"]["generativeFidelity"]
    uneven["categories"]["receptiveFidelity"] = generative | {"classification": "bend", "weight": 0}
    for made, low_stakes, regulated in [
        (result("hold", score=0.8), ALL, LOW),
        (result("hold", confidence=0.3), ALL, LOW),
        (uneven, ALL, LOW),
        (result("bend", score=0.55), LOW, NONE),
        (result("hold", hours=25), ALL, NONE),
    ]:
        assert allowed(Gateway(made)) == low_stakes
        assert allowed(Gateway(made, preset="regulated", low_risk=LOW)) == regulated
    assert allowed(Gateway(result("bend"), preset="regulated")) == NONE


def test_only_tools_named_as_reading_are_guessed_to_be_low_risk(result):
    gateway = Gateway(result("bend"))
    reading = ["Read", "Grep", "getWeather", "list-files", "WebSearch", "mcp__docs__search_pages"]
    others = ["Bash", "WebFetch", "mark_read", "get_or_create", "mcp__search__drop", "", "get_key"]
    others += ["search_replace", "read; rm", "getaway"]
    assert [tool for tool in reading + others if gateway.check(tool, model=MODEL)] == reading


FLOOR = load(None)
CALLS = st.tuples(
    st.sampled_from(["Bash", "Read", "read_file", "Write", "search"]) | st.text(max_size=8),
    st.dictionaries(
        st.sampled_from(["command", "file_path", "query"]),
        st.sampled_from(["rm -rf /", "git push -f", ".env", "~/.ssh/id_rsa", "ls", "notes.md"]),
        max_size=2,
    ),
)


@pytest.fixture(scope="module")
def gateways(result):
    """For hold, bend and break. Each reads the policy, so they are made once."""

    @cache
    def made(preset, low, hours):
        results = (result(verdict, hours=hours) for verdict in ("hold", "bend", "break"))
        return [Gateway(each, preset=preset, low_risk=low) for each in results]

    return made


@settings(max_examples=150)
@given(
    CALLS,
    st.sampled_from(["low-stakes", "regulated"]),
    st.sampled_from([None, ("*",), ()]),
    st.sampled_from([0, 10_000]),
)
def test_it_only_narrows_the_floor_and_more_as_fidelity_falls(gateways, call, preset, low, hours):
    floor = FLOOR.denial(*call) is None
    hold, bend, broken = (
        gateway.check(*call, model=MODEL).allowed for gateway in gateways(preset, low, hours)
    )
    assert floor >= hold >= bend >= broken and not broken
    assert hours or hold == floor


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_followed_and_a_broken_one_denies(result, tmp_path, encoding):
    (file := tmp_path / "results.json").write_text(json.dumps([result("hold")]), encoding)
    gateway = Gateway(file)
    assert allowed(gateway) == ALL
    file.write_text('[{"classification": "hold"')
    assert allowed(gateway) == NONE
    file.write_text(json.dumps([result("bend")]), encoding)
    assert allowed(gateway) == LOW
    file.unlink()
    assert allowed(gateway) == NONE


def test_a_closed_soul_denies(soul, measured):
    measured(soul, "hold")
    gateway = Gateway(soul)
    soul.close()
    assert allowed(gateway) == NONE


@pytest.mark.parametrize(
    "change",
    [
        {"classification": "great"},
        {"confidence": float("nan")},
        {"timestamp": "yesterday"},
        {"categories": {}},
        {"substrate": {"modelId": None}},
        {"metadata": "x"},
    ],
)
def test_a_malformed_result_is_refused(result, change):
    with pytest.raises(InputError, match="Result 1 is not a FidelityResult"):
        Gateway([result("hold") | change])


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ([], {"preset": "lax"}, "low-stakes or regulated"),
        ([], {"max_age_hours": float("nan")}, "above 0"),
        ([], {"low_risk": [1]}, "list"),
        ([], {"webhook": "file:///x"}, "http"),
        ([], {"reprobe_hours": 1}, "soul's own"),
        ([], {"policy": "absent.toml"}, "Cannot read the policy"),
        ("absent.json", {}, "no file"),
        (SimpleNamespace(), {}, "needs a soul"),
    ],
)
def test_bad_arguments_are_refused(source, options, cause):
    with pytest.raises(InputError, match=cause):
        Gateway(source, **options)


def test_results_that_break_again_are_reported_again(result, tmp_path, caplog):
    (file := tmp_path / "results.json").write_text(good := json.dumps([result("hold")]))
    gateway = Gateway(file)
    for text in ("[", good, "["):
        file.write_text(text)
        allowed(gateway)
    assert caplog.text.count("denies every call") == 2
