"""Trying a call again after a fault that passes."""

import logging
import random
import time
from collections.abc import Callable
from typing import TypeVar

from ipse.errors import TemporaryError

_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)

RETRIES = 3
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60.0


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
