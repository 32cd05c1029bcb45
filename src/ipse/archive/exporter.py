"""The export of a soul or a part of it, as one zip in ipse's layout and two others."""

import hashlib
import json
import time
from collections.abc import Iterator
from pathlib import Path

from ipse import inputs, signing
from ipse.agent import registry
from ipse.agent.agent import Agent
from ipse.archive.container import json_text, names, signature
from ipse.archive.container.cipher import Password
from ipse.archive.container.writer import Writer, soul_id_in, written
from ipse.archive.layouts import entries, patches, times, views
from ipse.archive.layouts.foreign import CUSTOM_LAYERS
from ipse.archive.records import agent as agent_record
from ipse.archive.records import kinds, memory, rows
from ipse.archive.report import ImportReport
from ipse.errors import InputError, StoreError
from ipse.memory import upkeep
from ipse.memory.state import FORGET, LEARN
from ipse.speaker import EVERYONE, OWNER, Default, User
from ipse.store import archive as store
from ipse.store import archive_kept, signing_keys, souls
from ipse.store.archive import SoulPart
from ipse.store.database import Database


def export(
    agent: Agent,
    target: registry.Source,
    *,
    password: str | None,
    user: User,
    sharing: bool,
    keys: bool,
) -> ImportReport:
    path, part = _path(target), _part(agent, user, sharing)
    lock = None if password is None else Password(password)
    if not isinstance(keys, bool):
        raise InputError(f"keys must be True or False, not {keys!r:.40}.")
    _settle(agent)
    seed = signing_keys.seed(agent.db, agent.id)
    report = ImportReport(souls.get(agent.db, agent.id).handle, "exported", signing.did_of(seed))
    with agent.db.snapshot() as db, written(path, lock) as writer:
        if agent.id in archive_kept.compromised(db):
            raise StoreError("Something was forgotten just as the export began; run it again.")
        soul_id = _write_views(db, part, writer, is_encrypted=lock is not None)
        if not part.is_whole and soul_id_in(path) not in (None, soul_id):
            raise InputError(
                f"{path} holds what this part would leave out; give another path, or delete it."
            )
        agent_record.write(db, part, writer, report)
        for kind in kinds.KINDS:
            writer.add(kind.member, json_text.lines(rows.written(db, part, kind, report)))
        writer.add(memory.ENTRIES, memory.written(db, part, report))
        writer.add(memory.EMBEDDINGS, store.vectors(db, part), deflate=False)
        _write_kept(db, part, writer, report)
        if keys:
            _write_keys(writer, seed)
        if keys and not (part.is_whole or lock):
            report.notes.append(
                "It holds the private key, so whoever gets it can sign as this agent."
            )
        fingerprint = signature.fingerprint(writer.digests)
        writer.add(names.SIGNATURE, signature.sign(seed, writer.digests))
    if part.is_whole:
        store.note_archive(agent.db, agent.id, fingerprint)
    return report


def _path(target: registry.Source) -> Path:
    try:
        return registry.as_path(target)
    except InputError:
        raise InputError(
            f"{target!r:.40} is not a usable path; give one such as aria.soul."
        ) from None


def _part(agent: Agent, user: User, sharing: bool) -> SoulPart:
    if not isinstance(sharing, bool):
        raise InputError(f"sharing must be True or False, not {sharing!r:.40}.")
    if user is Default.OWNER:
        return SoulPart(agent.id, EVERYONE.key if sharing else None)
    if sharing:
        raise InputError("An export for sharing holds no user's data; give user or sharing.")
    name = inputs.identifier(user, "user", "; leave it out to export everything")
    if name not in souls.users(agent.db, agent.id):
        raise InputError(f"Nothing is kept of a user called {name}; see `ipse people`.")
    return SoulPart(agent.id, name)


def _settle(agent: Agent) -> None:
    """Learn and forget whatever is still queued, so that the archive holds what a read would."""
    for kind in (LEARN, FORGET):
        agent.jobs.finish(kind)
    upkeep.refresh(agent.memory, OWNER, with_engine=False)
    archive_kept.drop_compromised(agent.db)


def _write_views(db: Database, part: SoulPart, writer: Writer, *, is_encrypted: bool) -> object:
    """Write the other programs' layouts, and return the manifest's id, which differs by part."""
    layers = store.layer_sizes(db, part)
    documents = views.documents(db, part, layers)
    patches.apply(db, part, documents)
    documents[names.MANIFEST] |= {
        "exported": times.written(time.time()),
        "checksum": "",
        "encrypted": is_encrypted,
        "ipse": {"format": names.FORMAT},
    }
    for name, document in documents.items():
        writer.add(name, json_text.indented(document))
    writer.add(views.DNA, views.text_of(views.current(db, part)).encode())

    def array(layer: str) -> Iterator[bytes]:
        found = store.in_layer(db, part, layer) if layer in layers else iter(())
        return json_text.array(entries.written(found, layer))

    def by_layer(custom: list[str]) -> Iterator[bytes]:
        for place, layer in enumerate(custom):
            yield (b"," if place else b"{") + json_text.compact(layer) + b":"
            yield from array(layer)
        yield b"}"

    for layer in entries.LAYERS:
        writer.add(f"memory/{layer}.json", array(layer))
    if custom := sorted(layers.keys() - entries.LAYERS):
        writer.add(CUSTOM_LAYERS, by_layer(custom))
    return documents[names.MANIFEST]["soul_id"]


def _write_kept(db: Database, part: SoulPart, writer: Writer, report: ImportReport) -> None:
    kept = [n for n in archive_kept.names(db, part.soul_id, "member") if n not in writer.digests]
    if kept and not part.is_whole:
        report.notes.append(
            f"{len(kept):,} members from another program were left out; they may be about anyone."
        )
    for name in kept if part.is_whole else ():
        writer.add(name, archive_kept.content(db, part.soul_id, "member", name) or b"")
    if names.CHAIN in writer.digests and not any(map(names.CHAIN_COPY.fullmatch, kept)):
        _copy_chain(writer, archive_kept.content(db, part.soul_id, "member", names.CHAIN) or b"")


def _copy_chain(writer: Writer, chain: bytes) -> None:
    """Write each entry of a trust chain as a member too, as soul-protocol does."""
    try:
        listed = json_text.shallow(json_text.load(chain))["entries"]
        copies = {f"trust_chain/entry_{entry['seq']:03d}.json": entry for entry in listed}
    except (KeyError, TypeError, ValueError):
        return
    for name, entry in copies.items():
        writer.add(name, json.dumps(entry, indent=2).encode())


def _write_keys(writer: Writer, seed: bytes) -> None:
    """Write the private key, also for soul-protocol unless its chain has another key."""
    writer.add(names.PRIVATE_KEY, seed)
    public = signing.private_key(seed).public_key().public_bytes_raw()
    if names.THEIR_PUBLIC_KEY not in writer.digests:
        writer.add(names.THEIR_PUBLIC_KEY, public)
    if writer.digests[names.THEIR_PUBLIC_KEY] == hashlib.sha256(public).hexdigest():
        writer.add(names.THEIR_PRIVATE_KEY, seed)
