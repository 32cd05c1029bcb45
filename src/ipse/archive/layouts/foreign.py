"""The loader of archives that ipse did not write: soul-protocol's or the paper's."""

import hashlib
import re
import time
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import PurePosixPath
from typing import Any, get_args

from ipse import inputs, persona
from ipse.affect import BondState, Mood
from ipse.agent.registry import handle_for
from ipse.archive.container import json_text, names, signature
from ipse.archive.container.reader import Archive
from ipse.archive.layouts import entries, times, views
from ipse.archive.records import shapes
from ipse.archive.records.fields import stored_user
from ipse.archive.report import ImportReport
from ipse.errors import PersonaError
from ipse.persona import Ocean
from ipse.persona.parsers import tidy
from ipse.persona.source import mapping
from ipse.speaker import EVERYONE, OWNER
from ipse.store import archive as store
from ipse.store import feelings, souls
from ipse.store.database import Database
from ipse.store.memories import Record
from ipse.store.souls import SoulRecord
from ipse.text.sentences import sentences

CUSTOM_LAYERS = "memory/custom_layers.json"
_NESTED = re.compile(r"memory/([^/]+)/.+/entries\.json")
_NOT_LAYERS = ("core", "graph", "self_model", "general_events", "archives", "_layout")
_STYLE = {
    "warmth": "Warmth",
    "verbosity": "Verbosity",
    "humor_style": "Humour",
    "emoji_usage": "Emoji",
}
_UNSTATED = ("", "moderate", "none")
_bond = shapes.record(
    {"bond_strength": shapes.number(0, 100), "interaction_count": shapes.count},
    {"bond_strength": 50.0, "interaction_count": 0},
)


def identify(archive: Archive) -> SoulRecord:
    identity, manifest = _identity(archive), archive.manifest
    did = identity.get("did") or identity.get("id") or manifest.get("soul_id")
    known_by = str(did or signature.fingerprint(archive.digests))
    try:
        born = times.read(identity.get("born") or manifest.get("created"))
    except ValueError:
        born = time.time()
    soul_id = hashlib.sha256(inputs.storable(known_by).encode()).hexdigest()[:32]
    return SoulRecord(soul_id, handle_for(_name(archive)), None, None, born)


def load(db: Database, soul_id: str, archive: Archive, report: ImportReport) -> None:
    soul = archive.document(names.SOUL)
    core = archive.document(views.CORE) or mapping(soul.get("core_memory"))
    try:
        files = {"SOUL.md": _persona(archive, soul, core).encode()}
        souls.add_version(db, soul_id, files, persona.parse(files).persona.name)
    except PersonaError as error:
        raise archive.damaged(f"its persona cannot be used: {str(error).rstrip('.')}") from None
    report.counts["persona versions"] = 1
    for ours, theirs in views.MODES.items():
        if mapping(soul.get("evolution")).get("mode") == theirs and ours != "supervised":
            souls.set_setting(db, soul_id, "evolution", ours)
    unowned = 0
    for record in _memories(db, soul_id, archive, report):
        report.counts["memories"] += 1
        unowned += record.user_id == EVERYONE.key
    store.drop_dangling_successors(db, soul_id)
    if unowned:
        report.notes.append(
            f"Every user can recall the memories that name no user ({unowned:,}), as before."
        )
    _add_bonds(db, soul_id, archive, report)
    _add_human(db, soul_id, _text(core.get("human")), report)
    archive.unread.discard("memory/_layout.json")


def _identity(archive: Archive) -> dict[str, Any]:
    if names.SOUL in archive:
        return mapping(archive.document(names.SOUL).get("identity"))
    return archive.document(views.PERSONALITY) or archive.document("identity.json")


def _name(archive: Archive) -> str:
    stated = [_identity(archive).get("name")]
    if names.SOUL not in archive:
        stated += [
            archive.manifest.get("soul_name"),
            archive.manifest.get("name"),
            archive.path.stem,
        ]
    if name := next(filter(None, map(_text, stated)), None):
        return name
    raise archive.damaged("its soul.json has no identity.name")


def _persona(archive: Archive, soul: dict[str, Any], core: dict[str, Any]) -> str:
    identity, dna = _identity(archive), mapping(soul.get("dna"))
    holders = [identity, *(identity.get(key) for key in ("traits", "personality", "ocean"))]
    stated = {
        key.lower(): value
        for holder in (*holders, dna.get("personality"))
        for key, value in mapping(holder).items()
    }
    head = persona.compose(
        _name(archive),
        ocean={trait.name: stated[trait.name] for trait in fields(Ocean) if trait.name in stated},
        values=identity.get("core_values") or identity.get("values") or (),
        archetype=_text(identity.get("archetype")),
    )
    style = {
        label: _text(mapping(dna.get("communication")).get(key)) for key, label in _STYLE.items()
    }
    manner = "\n".join(f"- {label}: {how}" for label, how in style.items() if how not in _UNSTATED)
    headed = {
        "Origin": _text(identity.get("origin_story")),
        "Prime directive": _text(identity.get("prime_directive")),
        "Style": manner,
    }
    own_words = _text(core.get("persona"))
    more = [f"## {title}\n\n{body}" for title, body in headed.items() if body not in own_words]
    return "\n\n".join(filter(None, [head.rstrip(), own_words, *more])) + "\n"


def _memories(
    db: Database, soul_id: str, archive: Archive, report: ImportReport
) -> Iterator[Record]:
    for member, layer, number, entry, is_strict in _entries(archive):
        stored = None
        with report.entry(member, number):
            if isinstance(entry, bytes):
                entry = json_text.load(entry)
            stored = (entries.add if is_strict else entries.add_loosely)(db, soul_id, entry, layer)
        if stored:
            yield stored


def _entries(archive: Archive) -> Iterator[tuple[str, str, int, Any, bool]]:
    """Each entry with its member, layer and number, and whether it is soul-protocol's own kind."""
    is_theirs = names.SOUL in archive
    for member in sorted(archive.digests, key=lambda name: (name.startswith("memories/"), name)):
        path, nested = PurePosixPath(member), _NESTED.fullmatch(member)
        is_layer = str(path.parent) == "memory" and path.suffix == ".json"
        if member == CUSTOM_LAYERS:
            for layer, listed in archive.document(member).items():
                for number, entry in enumerate(listed if isinstance(listed, list) else [listed], 1):
                    yield member, layer, number, entry, True
        elif nested or (
            is_layer
            and (path.stem in entries.LAYERS or not (is_theirs or path.stem in _NOT_LAYERS))
        ):
            for number, entry in archive.items(member):
                yield member, nested[1] if nested else path.stem, number, entry, is_theirs
        elif path.parts[0] == "memories" and not is_theirs:
            for number, entry in _of_paper(archive, member):
                yield member, path.stem, number, entry, False


def _of_paper(archive: Archive, member: str) -> Iterator[tuple[int, Any]]:
    if member.endswith(".jsonl"):
        yield from archive.lines(member)
    elif member.endswith(".json") and archive.size(member) > names.MAX_PIECE:
        yield from archive.items(member)
    elif member.endswith(".json"):
        found = archive.json(member)
        if isinstance(found, dict):
            is_one = "content" in found or "text" in found
            found = [found] if is_one else found.get("memories", found.get("entries"))
        if isinstance(found, list) and all(
            not isinstance(item, list | float) for item in found[:1]
        ):
            yield from enumerate(found, 1)
        else:
            archive.unread.add(member)


def _add_bonds(db: Database, soul_id: str, archive: Archive, report: ImportReport) -> None:
    """Store each user's bond. soul-protocol's one mood and its default bond go to the owner."""
    if names.SOUL in archive:
        member, soul = names.SOUL, archive.document(names.SOUL)
        state, per_user = mapping(soul.get("state")), soul.get("bonds_per_user")
        default = _identity(archive).get("bond")
    else:
        member, state = views.STATE, archive.document(views.STATE)
        default, per_user = state.get("bond"), state.get("bonds")
    bonds = ({} if default is None else {views.WRITTEN_OWNER: default}) | mapping(per_user)
    for number, (user, given) in enumerate(bonds.items(), 1):
        with report.entry(f"{member}'s bonds", number):
            stated = given if isinstance(given, dict) else {"strength": given}
            bond = _bond({"bond_strength": stated.get("strength", 50.0)} | stated)
            mood = state.get("mood") if user == views.WRITTEN_OWNER else None
            relationship = BondState(
                mood=mood if mood and mood in get_args(Mood) else "neutral",
                bond=bond["bond_strength"],
                exchanges=bond["interaction_count"],
            )
            feelings.set_relationship(db, soul_id, stored_user(user), asdict(relationship))
            report.counts["relationships"] += 1


def _add_human(db: Database, soul_id: str, human: str, report: ImportReport) -> None:
    """Store each sentence for the one user whom it names, or else for the owner."""
    users = {user.casefold(): user for user in souls.users(db, soul_id)}
    for note in sentences(human):
        named = [users[word] for word in users.keys() & re.findall(r"\w+", note.casefold())]
        entries.add_note(db, soul_id, note, named[0] if len(named) == 1 else OWNER.key)
        report.counts["memories"] += 1


def _text(value: object) -> str:
    return tidy(value).strip() if isinstance(value, str) else ""
