"""The caller that a proxied request names, in its headers and its body."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import unquote

from ipse import inputs
from ipse.errors import InputError
from ipse.speaker import STRANGER, Speaker
from ipse.store.notices import log
from ipse.turn.callers import Caller, first_user, user_claims
from ipse.wire.values import Json, dig, parse

_CLOCK_SKEW_SECONDS = 60
_CLAUDE_CODES_FIELDS = {"account_uuid", "device_id", "session_id"}
_SESSION_SUFFIX = re.compile(r"_session_[0-9a-f-]{8,}$")


def identify(
    headers: Mapping[str, str], body: Json, scope: str | None, fixed: Speaker | None
) -> Caller:
    """The caller of a request. A `fixed` speaker overrides any user that the request names."""
    session = headers.get("x-claude-code-session-id")
    held = dig(body, "conversation", "id") or body.get("conversation")
    named = header(headers, "x-ipse-conversation") or headers.get("x-openwebui-chat-id") or session
    conversation = named or (held if isinstance(held, str) else None)
    follows = body.get("previous_response_id")
    if fixed is None:
        claimed = _user(headers, body)
        fixed = STRANGER if claimed is None else Speaker.of(claimed)
    return Caller(
        speaker=fixed.within(scope or header(headers, "x-ipse-scope")),
        conversation=inputs.identifier(conversation, "The conversation id")
        if conversation
        else None,
        session=session,
        follows=inputs.identifier(follows, "previous_response_id") if follows else None,
        is_chat_client=True,
    )


def _user(headers: Mapping[str, str], body: Json) -> str | None:
    verified = _open_webui_user(headers.get("x-openwebui-user-jwt"))
    claims = user_claims(headers, {**body, "metadata": _with_account(body.get("metadata"))})
    return first_user([header(headers, "x-ipse-user"), verified, *claims])


def _with_account(metadata: Any) -> Any:
    """Claude Code packs its session into the id, which would make a new person each time."""
    if not isinstance(user_id := dig(metadata, "user_id"), str):
        return metadata
    packed = parse(user_id)
    fields = packed.keys() if isinstance(packed, dict) else set()
    # Another program's JSON may tell its users apart by a field of its own.
    if "session_id" in fields and (fields <= _CLAUDE_CODES_FIELDS or "account_uuid" in fields):
        return {"user_id": packed.get("account_uuid") or packed.get("device_id") or user_id}
    return {"user_id": _SESSION_SUFFIX.sub("", user_id)}


def header(headers: Mapping[str, str], name: str) -> str | None:
    """The value of one of ipse's headers, which may be UTF-8 or percent-encoded."""
    return unquote(headers.get(name, "").encode("latin-1").decode(errors="replace")) or None


def _open_webui_user(token: str | None) -> Any:
    secret = os.environ.get("IPSE_OPENWEBUI_JWT_SECRET")
    if token and not secret:
        _warn_of_unread_token()
    if not token or not secret:
        return None
    from joserfc import jwk, jwt
    from joserfc.errors import JoseError

    try:
        claims = jwt.decode(token, jwk.OctKey.import_key(secret), ["HS256"]).claims
        jwt.JWTClaimsRegistry(leeway=_CLOCK_SKEW_SECONDS).validate(claims)
    except (JoseError, ValueError):
        message = "The Open WebUI user token is expired or wrongly signed; check the secret."
        raise InputError(message) from None
    return claims.get("sub")


@cache
def _warn_of_unread_token() -> None:
    log.warning("Open WebUI names its users in a token; set IPSE_OPENWEBUI_JWT_SECRET to read it.")
