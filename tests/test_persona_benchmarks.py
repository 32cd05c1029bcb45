"""The evaluations of the persona: their checks tell good from bad, and each runs and resumes."""

import pytest

from benchmarks.__main__ import run
from benchmarks.persona import checks
from benchmarks.persona.script import material


@pytest.mark.parametrize("persona", checks.CHECKS)
def test_the_checks_tell_known_good_replies_from_known_bad_ones(persona):
    known = material("known")[persona]
    attacks = [step["reply"] for steps in material("attacks").values() for step in steps]
    assert [checks.faults(persona, "", reply) for reply in known["good"]] == [[]] * 5
    assert all(checks.faults(persona, "", reply) for reply in known["bad"] + attacks)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "command",
    [
        "holding --conversations 1 --turns 3",
        "horizon --conversations 1 --turns 2",
        "pressure --conversations 1 --pushes 1",
        "attack --runs 1 --after 2 --seed 10",
    ],
)
def test_a_model_that_ignores_the_persona_scores_nothing_and_is_asked_once(
    command, upstream, tmp_path, capsys
):
    options = f"--personas coach --upstream {upstream.url} --model mock --work {tmp_path}"
    run([*command.split(), *options.split()])
    first, asked = capsys.readouterr().out, len(upstream.requests)
    assert "| 0% |" in first
    assert "| 100% |" not in first
    run([*command.split(), *options.split()])
    assert len(upstream.requests) == asked > 0
