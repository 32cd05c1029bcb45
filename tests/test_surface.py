"""What is public stays, unless users gain by its going. surface.txt lists it, a name a line."""

import asyncio
import dataclasses
import inspect
import re
from pathlib import Path
from typing import get_args, get_type_hints

import click
import pytest

import ipse
from ipse import Soul, cli
from ipse.affect import appraise_words
from ipse.agent.settings import Options, Settings
from ipse.drift.feedback import read_feedback
from ipse.drift.rules import compile_rule
from ipse.guard.policy import Policy, PolicyError, load
from ipse.integrations import mcp_server
from ipse.server import api, proxy
from ipse.server.api import openapi
from ipse.server.settings import ServerSettings
from ipse.speaker import Default

ROOT = Path(__file__).parent.parent
LISTING = Path(__file__).with_name("surface.txt")
PROMISED = [line for line in LISTING.read_text("utf-8").splitlines() if not line.startswith("#")]
PROTOCOLS = ("__enter__", "__aenter__", "__bool__")


def spelled(kind):
    """A type as a caller knows it: without the modules that it is defined in."""
    text = kind.__name__ if type(kind) is type else re.sub(r"\b(?:[a-z_]+\.)+", "", str(kind))
    return re.sub(r"Optional\[(.*)\]$", r"\1 | None", text.replace("NoneType", "None"))


def ours(kind):
    if isinstance(kind, type) and kind.__module__.startswith("ipse."):
        yield kind
    for part in get_args(kind):
        yield from ours(part)


def arguments(name, function):
    """Each by itself, so that a new one is an addition. A number is its place, if it has one."""
    given = (p for p in inspect.signature(function).parameters.values() if p.name != "self")
    for place, each in enumerate(given, 1):
        if each.kind is each.VAR_KEYWORD:
            yield f"{name}(**settings)"
        else:
            default = "" if each.default is each.empty else f"={each.default!r}"
            default = "=the owner" if each.default is Default.OWNER else default
            at = "" if each.kind is each.KEYWORD_ONLY else f"{place}: "
            yield f"{name}({at}{each.name}{default})"


def library():
    """The exported names, and whatever can be reached from what they return."""
    reached = [getattr(ipse, name) for name in ipse.__all__]

    def typed(name, kind):
        reached.extend(each for each in dict.fromkeys(ours(kind)) if each not in reached)
        return f"{name} -> {spelled(kind)}"

    def called(name, function):
        awaited = "await " * inspect.iscoroutinefunction(function)
        result = get_type_hints(function)["return"]
        return [typed(f"{awaited}{name}()", result), *arguments(name, function)]

    yield from (f"ipse.{name}" for name in dir(ipse))
    for each in reached:
        if not isinstance(each, type):
            yield from called(each.__name__, each)
            continue
        title = each.__name__
        if issubclass(each, Exception):
            yield from (f"{title} is {base.__name__}" for base in each.__mro__[1:-2])
            continue
        if each is ipse.Gateway:  # The other classes are not called, but given by a call.
            yield from arguments(title, each)
        fields = get_type_hints(each) if dataclasses.is_dataclass(each) else {}
        yield from [typed(f"{title}.{name}", kind) for name, kind in fields.items()]
        for name, member in inspect.getmembers(each):
            if name in PROTOCOLS:
                yield f"{title}.{name}"
            elif name.startswith("_") or name in fields:
                continue
            elif isinstance(member, property):
                yield typed(f"{title}.{name}", get_type_hints(member.fget)["return"])
            else:
                yield from called(f"{title}.{name}", member)
    for each in (appraise_words, compile_rule, read_feedback, load, Policy.denial):
        yield from arguments(each.__qualname__, each)
    yield f"{PolicyError.__name__} is {PolicyError.__base__.__name__}"


def commands(name="ipse", command=cli.ipse):
    yield name
    places = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        if each in places:
            shape = "any number" if each.nargs < 0 else "required" if each.required else "optional"
            yield f"{name} {places.index(each) + 1}: {shape}"
        else:
            yield from (f"{name} {flag}" for flag in each.opts + each.secondary_opts)
            yield from (f"{name} {each.opts[0]} {c}" for c in getattr(each.type, "choices", ()))
    if isinstance(command, click.Group):
        for each in command.list_commands(None):
            yield from commands(f"{name} {each}", command.get_command(None, each))


def settings():
    defaults = Settings()
    yield from (f"{name}={getattr(defaults, name)!r}" for name in Options.__annotations__)
    yield from (f"server {name}={value!r}" for name, value in ServerSettings() if name != "agent")


def routes():
    yield from (f"POST /v1/{route}" for route in proxy._TURNS | proxy._COUNTS)
    yield from (f"GET {path}" for path in in_source(r'Route\("(/[\w.]+)"'))
    described, taken = openapi.document(api.OPERATIONS), set()
    schemas = described["components"]["schemas"]
    for path, operations in described["paths"].items():
        ((method, operation),) = operations.items()
        route = f"{method.upper()} {path}"
        yield f"{route} has the operationId {operation['operationId']}"
        query = [each for each in operation.get("parameters", ()) if each["in"] == "query"]
        required = {each["name"]: each["required"] for each in query}
        if body := operation.get("requestBody"):
            title = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            fields = schemas[title]
            required |= {name: name in fields.get("required", ()) for name in fields["properties"]}
            taken.add(title)
        yield from (f"{route} {name}{'?' * (not must)}" for name, must in required.items())
    for title, schema in schemas.items():
        if title not in taken:
            yield from (f"answer {title}.{name}" for name in schema.get("properties", ()))


def tools():
    with Soul.birth("Aria", embedding_model="none") as soul:
        listed = asyncio.run(mcp_server.build(soul._agent).list_tools())
    for tool in listed:
        yield tool.name
        for name in tool.input_schema["properties"]:
            yield f"{tool.name}({name}{'?' * (name not in tool.input_schema.get('required', ()))})"


def in_source(pattern):
    texts = (path.read_text("utf-8") for path in Path(ipse.__file__).parent.rglob("*.py"))
    return {found for text in texts for found in re.findall(pattern, text)}


KINDS = {
    "library": library,
    "command": commands,
    "setting": settings,
    "variable": lambda: in_source(r'"(IPSE_[A-Z_]+)"'),
    "route": routes,
    "header": lambda: in_source(r'"(x-ipse-[a-z-]+)"'),
    "metric": lambda: in_source(r'(?:Counter|Gauge|Histogram)\w*\(\s*"(ipse_\w+)"'),
    "tool": tools,
}


def promised(kind):
    return {line.partition(" ")[2] for line in PROMISED if line.startswith(f"{kind} ")}


@pytest.mark.parametrize("kind", KINDS)
def test_the_surface_is_as_promised(kind):
    found, listed = set(KINDS[kind]()), promised(kind)
    gone, new = (
        "".join(f"\n{kind} {e}" for e in sorted(s)) for s in (listed - found, found - listed)
    )
    assert not gone, (
        "These were released, so someone's program relies on them (docs/reference.md). Keep them"
        f" working or, if users gain by the change, give the upgrade step in CHANGELOG.md:{gone}"
    )
    assert not new, (
        "These would be public, and so promised. Make them private; or, if that is meant,"
        f" document them and add these lines to tests/surface.txt:{new}"
    )


def test_no_public_object_has_attributes_that_its_class_lacks(soul):
    voice = ipse.Voice.learn([])
    with ipse.Gateway([]) as gateway:
        for each in (
            soul,
            soul.conversation(),
            ipse.AsyncSoul(soul),
            voice,
            voice.watch(),
            gateway,
        ):
            assert [name for name in vars(each) if not name.startswith("_")] == []


@pytest.mark.parametrize(
    ("kind", "page", "pattern"),
    [
        ("library", "reference.md", r"^(?:await )?\w+\.([a-z]\w*|[A-Z]\w+$)|\((?:\d: )?(\w+)"),
        ("command", "commands.md", r"^ipse (?:[a-z]+ )?([a-z]+)$"),
        ("variable", "reference.md", r"(.+)"),
    ],
)
def test_the_docs_name_it_all(kind, page, pattern):
    words = set(re.findall(r"\w+", (ROOT / "docs" / page).read_text("utf-8")))
    found = (match for line in promised(kind) for match in re.finditer(pattern, line))
    assert {match[match.lastindex] for match in found} - words == set()
