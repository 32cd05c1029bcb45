import pytest
from hypothesis import given
from hypothesis import strategies as st

from ipse.models import ModelRef

OURS, THEIRS = "http://localhost:1/v1", "http://localhost:2/v1"


@pytest.mark.parametrize(
    ("text", "url", "name", "variable"),
    [
        ("chat", OURS, "own", "IPSE_API_KEY"),
        (None, OURS, "own", "IPSE_API_KEY"),
        (" org/small#2 ", OURS, "org/small#2", "IPSE_API_KEY"),
        (f"{OURS}#small", OURS, "small", "IPSE_API_KEY"),
        (f"{THEIRS}#org/small#2", THEIRS, "org/small#2", "IPSE_OTHER_API_KEY"),
        (THEIRS, THEIRS, None, "IPSE_OTHER_API_KEY"),
        (f"{THEIRS}#", THEIRS, None, "IPSE_OTHER_API_KEY"),
    ],
)
def test_a_reference_names_a_model_its_server_and_its_key(text, url, name, variable):
    named = ModelRef.parse(text)
    assert named.resolved(OURS, "own") == ModelRef(url, name)
    assert named.key_variable(OURS) == named.resolved(OURS, "own").key_variable(OURS) == variable


@given(st.lists(st.sampled_from([OURS, THEIRS, "#", "://", " ", "chat", "x"])).map("".join))
def test_the_upstreams_key_is_chosen_only_for_the_upstream(text):
    named = ModelRef.parse(text).resolved(OURS, None)
    assert (named.key_variable(OURS) == "IPSE_API_KEY") == (named.url == OURS)
