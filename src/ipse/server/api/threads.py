"""The threads in which operations run."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from anyio import CapacityLimiter

_Result = TypeVar("_Result")
_MOST = 200


class WorkerThreads:
    """One operation's threads. A turn holds its thread for as long as the model writes.

    FastAPI's pool is the one that checks keys, so slow turns would use it up. Its threads are not
    daemons either, so one that waits on a silent upstream would keep the process from ending.
    """

    def __init__(self) -> None:
        self._limiter = CapacityLimiter(_MOST)

    async def run(self, call: Callable[[], _Result]) -> _Result:
        """If this is cancelled, the thread is left to finish alone."""
        result: Future[_Result] = Future()
        result.set_running_or_notify_cancel()

        def work() -> None:
            try:
                result.set_result(call())
            except BaseException as error:  # noqa: BLE001 - raised again by the await below
                result.set_exception(error)

        async with self._limiter:
            threading.Thread(target=work, name="ipse-api", daemon=True).start()
            return await asyncio.wrap_future(result)
