"""Times, in each of the ways that exports write them."""

import re
from datetime import UTC, datetime

from ipse.text.dates import MONTHS

# SillyTavern's "June 19, 2023 2:20pm" and "2024-6-5 @14h 56m 50s 682ms".
_SPOKEN = re.compile(r"([a-z]+) (\d\d?), (\d{4}) (\d\d?):(\d\d?) ?([ap])m")
_HUMANIZED = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s")
_MILLISECONDS_FROM = 1e11


def moment(value: object) -> datetime | None:
    """None if it is missing or is no likely time. One with no zone is local time."""
    try:
        found = _read(value)
        if not found or not 1971 <= found.year <= datetime.now().year + 1:
            return None
        return found if found.tzinfo else found.astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def _read(value: object) -> datetime | None:
    if not isinstance(value, str | int | float):
        return None
    text = str(value).strip()[:100]
    if re.fullmatch(r"[\d.]{9,}", text):
        seconds = float(text) / (1000 if float(text) > _MILLISECONDS_FROM else 1)
        return datetime.fromtimestamp(seconds, UTC).astimezone()
    if found := _SPOKEN.match(text.lower()):
        month, day, year, hour, minute, half = found.groups()
        hours = int(hour) % 12 + 12 * (half == "p")
        return datetime(int(year), MONTHS.index(month) + 1, int(day), hours, int(minute))
    if found := _HUMANIZED.match(text):
        # SillyTavern itself reads these as UTC.
        return datetime.strptime(" ".join(found.groups()), "%Y %m %d %H %M %S").replace(tzinfo=UTC)
    return datetime.fromisoformat(text)
