"""Trying a call again after a fault that passes."""

import logging
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from ipse.errors import TemporaryError

_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)

RETRIES = 3
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60.0
_DAY = 86_400


def with_retries(call: Callable[[], _Result]) -> _Result:
    """Waits as long as the server asks. If that is too long, the error is raised at once."""
    for tried in range(RETRIES):
        try:
            return call()
        except TemporaryError as error:
            backoff = FIRST_WAIT_SECONDS * 2**tried * random.uniform(0.75, 1)
            wait = backoff if error.retry_after is None else error.retry_after
            if wait > LONGEST_WAIT_SECONDS:
                raise
            _log.info("Trying again in %.1f s: %s", wait, error)
            time.sleep(wait)
    return call()


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait that a server asks for, in seconds. It gives milliseconds, seconds or a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) / per_second) >= 0:
                return min(seconds, _DAY)
    with suppress(KeyError, ValueError, OverflowError):
        until = parsedate_to_datetime(headers["retry-after"])
        seconds = until.timestamp() - datetime.now().timestamp()
        return min(max(seconds, 0), _DAY)
    return None
