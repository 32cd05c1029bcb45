"""The OpenAPI description, written from the operations themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from ipse.server.api.operation import Download, Events, Operation
from ipse.wire.values import Json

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
_SOUL = {
    "name": "soul",
    "in": "path",
    "required": True,
    "description": "An `id` from /api/souls.",
    "schema": {"type": "string"},
}


@dataclass(frozen=True)
class Problem:
    code: str
    message: str


@dataclass(frozen=True)
class Refusal:
    error: Problem


def document(operations: Sequence[Operation]) -> Json:
    wanted: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = [
        ("refusal", "serialization", TypeAdapter(Refusal))
    ]
    for each in operations:
        if each.method == "POST":
            wanted.append((each.name, "validation", TypeAdapter(each.takes)))
        if each.gives:
            wanted.append((each.name, "serialization", each.gives))
    schemas, shared = TypeAdapter.json_schemas(wanted, ref_template="#/components/schemas/{model}")
    refusal = {"application/json": {"schema": schemas["refusal", "serialization"]}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "ipse", "version": version("ipse")},
        "security": [{"key": []}],
        "paths": {
            each.path: {each.method.lower(): _described(each, schemas)} for each in operations
        },
        "components": {
            "schemas": shared["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "responses": {
                str(status): {"description": meaning, "content": refusal}
                for status, meaning in _REFUSALS.items()
            },
        },
    }


def _described(operation: Operation, schemas: dict[tuple[str, JsonSchemaMode], Json]) -> Json:
    content: Json = {}
    if operation.gives:
        content["application/json"] = {"schema": schemas[operation.name, "serialization"]}
    if Events in operation.kinds:
        content["text/event-stream"] = {}
    if Download in operation.kinds:
        content["application/zip"] = {}
    refusals = {str(status): {"$ref": f"#/components/responses/{status}"} for status in _REFUSALS}
    described = {
        "operationId": operation.name,
        "summary": operation.description.partition("\n")[0],
        "description": f"{operation.description}\n\nKeys: {', '.join(operation.scopes)}.",
        "parameters": [_SOUL] * ("{soul}" in operation.path) + _query(operation),
        "responses": {"200": {"description": "Done.", "content": content}} | refusals,
    }
    if operation.method == "GET":
        return described
    body = {"application/json": {"schema": schemas[operation.name, "validation"]}}
    return described | {"requestBody": {"required": True, "content": body}}


def _query(operation: Operation) -> list[Json]:
    model = operation.takes.model_json_schema() if operation.method == "GET" else {}
    parameters = []
    for name, schema in model.get("properties", {}).items():
        # A query has no null: such an argument is left out.
        plain = schema.pop("anyOf", [{}])[0] | {k: v for k, v in schema.items() if v is not None}
        required = name in model.get("required", ())
        parameters.append({"name": name, "in": "query", "required": required, "schema": plain})
    return parameters
