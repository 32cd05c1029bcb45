"""The day that a sentence names."""

from datetime import date

import pytest

from ipse.text.dates import resolve

WEDNESDAY = date(2026, 6, 10)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Since Monday I've been teaching", "2026-06-08"),
        ("I start on Monday", "2026-06-15"),
        ("eleven days ago", "2026-05-30"),
        ("every Monday", None),
        ("on 31 February", None),
    ],
)
def test_a_day_is_counted_from_when_it_was_said(text, day):
    assert resolve(text, WEDNESDAY, past=False) == day
