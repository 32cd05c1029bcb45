"""Whose key a request carries, and what that key may do."""

import hmac
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from ipse.errors import StoreError
from ipse.server import request_checks
from ipse.server.limits import RateLimit
from ipse.server.request_checks import KEY_HEADERS, RefusalError, RequestChecks
from ipse.store import access_keys
from ipse.store.access_keys import Scope
from ipse.store.database import Database

ADMIN: tuple[Scope, ...] = ("admin",)
APPLICATIONS: tuple[Scope, ...] = (*ADMIN, "application")
CHATTING: tuple[Scope, ...] = (*APPLICATIONS, "chat", "user")
MONITORS: tuple[Scope, ...] = (*ADMIN, "metrics")
_CARRIERS = ("x-ipse-key", *KEY_HEADERS)


@dataclass(frozen=True)
class Grant:
    """What a request may do. `key` is its key's id, if any; a one-user key has a `user`."""

    scope: Scope
    key: str | None = None
    user: str | None = None

    @property
    def is_confined(self) -> bool:
        """Whether the key must not reach the owner's data, here or in the upstream's store."""
        return self.scope in ("application", "user")


class Access:
    """Checks each request's key against the store, so that revoking one works at once."""

    def __init__(self, checks: RequestChecks, db: Database) -> None:
        self.checks = checks
        self._db = db
        self._is_keyless = checks.is_local and not checks.key and not access_keys.any_made(db)
        self._by_key = RateLimit(checks.key_requests_per_minute, "key")
        self._by_user = RateLimit(checks.user_requests_per_minute, "user")

    async def admit(self, request: Request, scopes: Collection[Scope]) -> Grant:
        grant = await run_in_threadpool(self._grant, request.headers)
        request.state.key = grant.key
        if grant.scope not in scopes:
            message = f"A key of scope {grant.scope} may not do this; use {' or '.join(scopes)}."
            raise RefusalError(403, "wrong_scope", message)
        self._by_key.spend(grant.key or "")
        return grant

    def admit_anyone(self, headers: Mapping[str, str]) -> None:
        """Admit a request to a route that holds no data, without the store, which may be down."""
        if self._is_keyless:
            request_checks.check_host(headers)

    def count(self, grant: Grant, user: str) -> None:
        """Count a request against the end user whom it is for."""
        if grant.scope != "admin":
            self._by_user.spend(user)

    def carriers(self, headers: list[tuple[bytes, bytes]]) -> set[str]:
        """The headers that hold a key of ipse's, even a revoked one, and so go no further."""
        pairs = ((name.decode("latin-1"), value.decode("latin-1")) for name, value in headers)
        return {
            name
            for name, value in pairs
            if access_keys.SHAPE.search(value) or self._is_serve_key(_bare(value))
        }

    def _grant(self, headers: Mapping[str, str]) -> Grant:
        if self._is_still_keyless():
            request_checks.check_host(headers)
            return Grant("admin")
        for given in (_bare(headers.get(name, "")) for name in _CARRIERS):
            if self._is_serve_key(given):
                return Grant("chat", "IPSE_SERVE_KEY")
            if access_keys.SHAPE.fullmatch(given) and (key := self._stored(given)):
                return Grant(key.scope, key.id, key.user)
        message = "The key is missing, wrong or revoked; see `ipse keys`, or give IPSE_SERVE_KEY."
        raise RefusalError(401, "invalid_api_key", message, {"www-authenticate": "Bearer"})

    def _is_still_keyless(self) -> bool:
        try:
            if self._is_keyless and access_keys.any_made(self._db):
                self._is_keyless = False
        except StoreError:
            pass  # The owner's own chat goes on with the persona alone.
        return self._is_keyless

    def _stored(self, secret: str) -> access_keys.Key | None:
        try:
            return access_keys.with_secret(self._db, secret)
        except StoreError as error:
            # Its own words name the home, and this caller may be anyone.
            message = "Keys cannot be checked while the store is down; see `ipse doctor`."
            raise request_checks.as_refusal(StoreError(message)) from error

    def _is_serve_key(self, given: str) -> bool:
        key = self.checks.key
        return key is not None and hmac.compare_digest(given.encode("latin-1"), key.encode())


def _bare(value: str) -> str:
    return re.sub("(?i)^bearer +", "", value)
