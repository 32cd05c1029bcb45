"""FastAPI's description of the API, with ipse's refusals in place of its 422."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter

_REFUSALS = {
    400: "An argument cannot be used.",
    401: "The key is missing, wrong or revoked.",
    403: "The key's scope, the Host or the Origin does not allow it.",
    404: "There is no such soul, or no such thing of this user's.",
    413: "The body is too large.",
    415: "The body is not sent as application/json.",
    429: "Over the rate limit; Retry-After gives the seconds to wait.",
    502: "The model failed.",
    503: "The store does not answer.",
}


@dataclass(frozen=True)
class Problem:
    code: str
    message: str


@dataclass(frozen=True)
class Refusal:
    error: Problem


def document(routes: Sequence[APIRoute]) -> dict[str, Any]:
    described = get_openapi(title="ipse", version=version("ipse"), routes=routes)
    refusals = {str(status): {"$ref": f"#/components/responses/{status}"} for status in _REFUSALS}
    for path in described["paths"].values():
        for operation in path.values():
            operation["responses"] = {"200": operation["responses"]["200"]} | refusals
    schemas = described["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    refusal = TypeAdapter(Refusal).json_schema(ref_template="#/components/schemas/{model}")
    schemas |= refusal.pop("$defs") | {"Refusal": refusal}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    described["components"] |= {
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        "responses": {
            str(status): {"description": meaning, "content": content}
            for status, meaning in _REFUSALS.items()
        },
    }
    return described | {"security": [{"key": []}]}
