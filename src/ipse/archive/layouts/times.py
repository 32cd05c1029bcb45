"""Times as soul-protocol has them: local, with no offset, since its recall fails on one."""

from datetime import datetime
from typing import Any

from ipse.archive.records import shapes
from ipse.text.dates import local_time


def written(at: float) -> str:
    return local_time(at).replace(tzinfo=None).isoformat()


def read(value: Any) -> float:
    try:
        at = datetime.fromisoformat(value).timestamp() if isinstance(value, str) else value
        return float(shapes.time(at))
    except (OverflowError, OSError, ValueError):
        raise ValueError("must be a time in the years 1900 to 9000") from None
