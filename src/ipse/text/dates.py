"""Turn "last Friday" into a date. A month or a year alone stands for its first day."""

import calendar
import re
from datetime import UTC, date, datetime, timedelta

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMBERS = {
    word: number
    for number, word in enumerate(
        (
            *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"),
            *("ten", "eleven", "twelve"),
        )
    )
}

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_COUNT = rf"\d{{1,3}}|an?|(?:a )?couple(?: of)?|(?:a )?few|{'|'.join(NUMBERS)}"
_UNIT = "day|night|week|fortnight|month|year"
_NEAR = {
    **{"day before yesterday": -2, "day after tomorrow": 2, "yesterday": -1, "last night": -1},
    **{"tomorrow": 1, "today": 0, "tonight": 0, "this morning": 0, "this afternoon": 0},
    "this evening": 0,
}
_WHEN = re.compile(
    r"\b(?:(?P<iso>\d{4}-\d\d-\d\d)"
    rf"|(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<month>{_MONTH})(?:,? (?P<year>\d{{4}}))?"
    rf"|(?P<month2>{_MONTH}) (?:the )?(?P<day2>\d\d?)(?:st|nd|rd|th)?(?:,? (?P<year2>\d{{4}}))?"
    rf"|(?P<side>in|since|last|next|this) (?P<month3>{_MONTH})(?: (?P<year3>\d{{4}}))?"
    rf"|(?P<near>{'|'.join(_NEAR)})"
    rf"|(?P<count>{_COUNT}) (?P<unit>{_UNIT})s? (?P<way>ago|back|from now)"
    rf"|in (?P<count2>{_COUNT}) (?P<unit2>{_UNIT})s?"
    r"|(?P<plus>a week (?:on|from) )?(?:(?P<side2>last|past|since|next|this|every|each|for) )?"
    rf"(?P<weekday>{'|'.join(WEEKDAYS)}|weekend)(?P<minus> before last)?"
    r"|(?P<side3>last|next) (?P<unit3>week|month|year)"
    r"|(?:in|since) (?P<year4>(?:19|20)\d\d))\b"
)


def resolve(text: str, today: date, *, past: bool) -> str | None:
    """The first date named, in ISO form. `past` settles which Friday or March a bare one is."""
    match = _WHEN.search(text.lower())
    try:
        day = _date(match, today, past) if match else None
    except (ValueError, OverflowError):  # "31 February", or a year that no calendar has
        return None
    return day.isoformat() if day else None


def _date(match: re.Match[str], today: date, past: bool) -> date | None:
    found = {name.rstrip("234"): text for name, text in match.groupdict().items() if text}
    side = found.get("side")
    back = side in ("last", "past", "since") or (past and side not in ("next", "for"))
    if "iso" in found:
        return date.fromisoformat(found["iso"])
    if "near" in found:
        return today + timedelta(_NEAR[found["near"]])
    if "month" in found:
        return _in_month(found, today, back)
    if "year" in found:
        return date(int(found["year"]), 1, 1)
    if "weekday" in found:
        if side in ("every", "each"):
            return None
        target = WEEKDAYS.index(found["weekday"].replace("weekend", "saturday"))
        gap = (today.weekday() - target if back else target - today.weekday()) % 7
        gap = gap or (0 if side == "this" else 7)
        gap += 7 * ("plus" in found or "minus" in found)
        return today + timedelta(-gap if back else gap)
    if "count" not in found:
        return _shift(today, found["unit"], -1 if back else 1)
    if "way" not in found and past:  # "I built it in two weeks" is a duration
        return None
    said = found["count"]
    vague = 2 if "couple" in said else 3 if "few" in said else 1
    count = int(said) if said.isdecimal() else NUMBERS.get(said, vague)
    return _shift(today, found["unit"], -count if found.get("way") in ("ago", "back") else count)


def _in_month(found: dict[str, str], today: date, back: bool) -> date:
    month = 1 + [name[:3] for name in MONTHS].index(found["month"][:3])
    day = int(found.get("day", 1))
    if "year" in found:
        return date(int(found["year"]), month, day)
    then, now = (month, day), (today.month, today.day if "day" in found else 1)
    other_year = then == now and found.get("side") in ("last", "next")
    years = -(then > now or other_year) if back else (then < now or other_year)
    return date(today.year + years, month, day)


def _shift(today: date, unit: str, count: int) -> date:
    if days := {"day": 1, "night": 1, "week": 7, "fortnight": 14}.get(unit):
        return today + timedelta(days * count)
    year, month = divmod(
        today.year * 12 + today.month - 1 + count * (12 if unit == "year" else 1), 12
    )
    return date(year, month + 1, min(today.day, calendar.monthrange(year, month + 1)[1]))


def local_time(at: float) -> datetime:
    """Seconds since the epoch, also before it, as a time in this machine's zone."""
    return (datetime.fromtimestamp(0, UTC) + timedelta(seconds=at)).astimezone()
