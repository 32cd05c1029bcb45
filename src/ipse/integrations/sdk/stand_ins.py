"""Objects that stand in for an SDK's own, and pass on whatever they do not replace."""

from typing import Any, NoReturn, Self

from ipse.errors import InputError


class StandIn:
    _ipse_original: Any

    def __init__(self, original: Any, **replaced: Any) -> None:
        vars(self).update(replaced, _ipse_original=original)

    def __getattr__(self, name: str) -> Any:
        # Not through `self.`, which would come back here while a copy is still being made.
        return getattr(object.__getattribute__(self, "_ipse_original"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._ipse_original, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Frameworks check what they are handed with `isinstance`."""
        return type(self._ipse_original)


class SyncStandIn(StandIn):
    def __enter__(self) -> Self:
        self._ipse_original.__enter__()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._ipse_original.__exit__(*exc_info)


class AsyncStandIn(StandIn):
    async def __aenter__(self) -> Self:
        await self._ipse_original.__aenter__()
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self._ipse_original.__aexit__(*exc_info)


class Stream(SyncStandIn):
    """Gives `_ipse_events` in place of its own."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._ipse_events)


class AsyncStream(AsyncStandIn):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return await anext(self._ipse_events)


class Unguarded:
    """Stands for a route whose tool calls a policy would never see."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Self:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise InputError(
            f"The policy cannot check calls made through `{self._name}`; use `create`, or the"
            " original client."
        )
