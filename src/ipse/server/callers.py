"""Who is speaking, and in which conversation."""

import base64
import hashlib
import hmac
import json
import os
import re
import time
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import unquote

from ipse import inputs
from ipse.errors import InputError
from ipse.speaker import STRANGER, Speaker
from ipse.store.notices import log
from ipse.turn.relay import Caller
from ipse.wire.values import Json, dig

_USER_HEADERS = ("x-openwebui-user-id", "anthropic-user-profile-id")
_SESSION_SUFFIX = re.compile(r"_session_[0-9a-f-]{8,}$")


def identify(
    headers: Mapping[str, str], body: Json, scope: str | None, fixed: Speaker | None
) -> Caller:
    """If `fixed` is given, it is theirs whatever the request claims."""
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
    )


def _user(headers: Mapping[str, str], body: Json) -> str | None:
    claims = [
        header(headers, "x-ipse-user"),
        _open_webui_user(headers.get("x-openwebui-user-jwt")),
        *map(headers.get, _USER_HEADERS),
        body.get("safety_identifier"),
        body.get("user"),
        _account(dig(body, "metadata", "user_id")),
    ]
    named = (str(claim) for claim in claims if type(claim) in (str, int))
    return next((name for name in named if name.strip()), None)


def header(headers: Mapping[str, str], name: str) -> str | None:
    """Ours may hold any script, as UTF-8 or percent-encoded."""
    return unquote(headers.get(name, "").encode("latin-1").decode(errors="replace")) or None


def _account(user_id: Any) -> Any:
    """Claude Code packs its session into the id, which would make a new person each time."""
    if not isinstance(user_id, str):
        return user_id
    try:
        packed = json.loads(user_id)
    except (ValueError, RecursionError):
        packed = None
    return (
        dig(packed, "account_uuid") or dig(packed, "device_id") or _SESSION_SUFFIX.sub("", user_id)
    )


def _open_webui_user(token: str | None) -> Any:
    secret = os.environ.get("IPSE_OPENWEBUI_JWT_SECRET")
    if token and not secret:
        _warn_of_unread_token()
    if not token or not secret:
        return None
    signed, _, signature = token.rpartition(".")
    digest = hmac.new(secret.encode(), signed.encode(), hashlib.sha256).digest()
    if hmac.compare_digest(base64.urlsafe_b64encode(digest).rstrip(b"="), signature.encode()):
        claims = json.loads(base64.urlsafe_b64decode(signed.partition(".")[2] + "=="))
        if claims.get("exp", time.time()) >= time.time() - 60:
            return claims.get("sub")
    raise InputError("The Open WebUI user token is expired or wrongly signed; check the secret.")


@cache
def _warn_of_unread_token() -> None:
    log.warning("Open WebUI names its users in a token; set IPSE_OPENWEBUI_JWT_SECRET to read it.")
