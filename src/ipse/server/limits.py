"""Rate limits, counted in this process: a token bucket for each name."""

import math
import threading
import time
from collections import OrderedDict

from ipse.server.request_checks import RefusalError

_MINUTE = 60


class RateLimit:
    """A limit on requests a minute, all of which may come at once. A rate of 0 is no limit."""

    def __init__(self, per_minute: int, whose: str) -> None:
        self._rate, self._whose = per_minute, whose
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def spend(self, name: str) -> None:
        if not self._rate:
            return
        with self._lock:
            now = time.monotonic()
            left, seen = self._buckets.pop(name, (self._rate, now))
            left = min(self._rate, left + (now - seen) * self._rate / _MINUTE)
            self._buckets[name] = left - (left >= 1), now
            # A bucket that has been idle for a minute is full again, so it need not be kept.
            while next(iter(self._buckets.values()))[1] < now - _MINUTE:
                self._buckets.popitem(last=False)
        if left < 1:
            wait = math.ceil((1 - left) * _MINUTE / self._rate)
            message = f"This {self._whose} is over {self._rate:,} requests a minute; wait {wait} s."
            raise RefusalError(429, "rate_limit_exceeded", message, {"retry-after": str(wait)})
