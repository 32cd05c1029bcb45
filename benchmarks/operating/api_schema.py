"""schemathesis on the API, against a server on loopback with a few people in it.

It runs twice. The first run goes by /openapi.json, and fails on a 5xx, an answer that is not as
described, an invalid request that is accepted, or a key that is not asked for. Made-up ids name
nothing, so the second gives each request ids that exist, to get past them with the other fields.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from api.site import running

from benchmarks.harness import figures, options

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
CHECKS += ",response_schema_conformance"
OF_REFUSING = ",negative_data_rejection,ignored_auth,unsupported_method"
USERS = ["sam", "a/b", "名前"]
IN_PLACE_OF_A_USER = ("owner", "shared", "anonymous", "cursor")


def aimed(document: Any, ids: dict[str, list[str]]) -> Any:
    """The description again, with each id narrowed to those that exist."""
    # The operations after it would find nobody.
    del document["paths"]["/api/souls/{soul}/erase"]
    known = {name: {"type": "string", "enum": values} for name, values in ids.items()}
    for path in document["paths"].values():
        for operation in path.values():
            operation["parameters"] = [
                each | {"required": True, "schema": known[each["name"]]}
                if each["name"] in known
                else each
                for each in operation.get("parameters", ())
                if each["name"] not in IN_PLACE_OF_A_USER
            ]
    for schema in document["components"]["schemas"].values():
        if schema.get("additionalProperties") is False:
            fields = {n: f for n, f in schema["properties"].items() if n not in IN_PLACE_OF_A_USER}
            schema["properties"] = fields | {name: known[name] for name in fields.keys() & known}
            schema["required"] = sorted({*schema.get("required", ()), *fields.keys() & {"user"}})
    return document


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__)
    options.add_sizes(parser, examples=(100, 1000))
    parser.add_argument("--phases", default="coverage,fuzzing")
    parser.add_argument("--once", action="store_true", help="only the first run")
    parser.set_defaults(seed=1)
    given = options.parse(parser, argv)
    with tempfile.TemporaryDirectory() as work, running("wren", home=Path(work, "home")) as site:
        site.key, ids = site.new_key("admin"), []
        for user in USERS:
            site.post("say", user=user, conversation="first", text="I keep bees, and I love it!")
            ids.append(site.post("remember", user=user, text="Takes tea with lemon.")["id"])
        known = {"user": USERS, "conversation": ["first"], "id": ids}
        document = aimed(site.http.get("/openapi.json").json(), known)
        Path(work, "aimed.json").write_text(json.dumps(document))
        Path(work, "schemathesis.toml").write_text('[parameters]\n"path.soul" = "wren"\n')

        def run(*arguments: str) -> int:
            command = [
                *(Path(sys.executable).with_name("schemathesis"), "run", *arguments),
                *("--header", f"Authorization: Bearer {site.key}", "--url", site.origin),
                *(f"--max-examples={given.examples}", f"--seed={given.seed}", "--no-shrink"),
                *("--request-timeout", "60", "--suppress-health-check", "all", "--no-color"),
            ]
            return subprocess.run(command, cwd=work, env=os.environ | {"no_proxy": "*"}).returncode

        served = f"{site.origin}/openapi.json"
        failed = run(served, "--checks", CHECKS + OF_REFUSING, "--phases", given.phases)
        if not given.once:
            failed |= run("aimed.json", "--checks", CHECKS, "--phases=fuzzing", "--mode=positive")
    faults = ["schemathesis found faults, as shown above."] if failed else []
    figures.conclude(f"Up to {given.examples} examples for each operation", faults=faults)
