"""The import of an archive into a home, in one transaction."""

import re
import shlex
import uuid
from contextlib import closing
from dataclasses import replace
from typing import Literal

from ipse import signing
from ipse.agent.agent import Home
from ipse.agent.registry import handle_for
from ipse.archive.container import names, signature
from ipse.archive.container.reader import Archive
from ipse.archive.layouts import entries, foreign, patches, views
from ipse.archive.records import agent as agent_record
from ipse.archive.records import memory
from ipse.archive.records.rows import Loader
from ipse.archive.report import ImportReport
from ipse.errors import InputError
from ipse.persona.parsers import excerpt
from ipse.store import archive as store
from ipse.store import archive_kept, erasure, signing_keys, souls
from ipse.store.archive import SoulPart
from ipse.store.database import Database
from ipse.store.homes import locate
from ipse.store.souls import SoulRecord

IfLiving = Literal["refuse", "replace", "copy"]

_SOUL_ID = re.compile("[0-9a-f]{32}")
_OF_ONE_EXPORT = ("exported", "checksum", "encrypted", "ipse")
_SEED_BYTES = 32


def check_signature(archive: Archive, *, accept_altered: bool = False) -> ImportReport:
    """Refuse an archive that is not as it was signed. This needs no home."""
    verdict = signature.check(archive)
    if verdict.faults and not accept_altered:
        raise InputError(
            f"{archive.path} was altered after it was signed: {verdict.faults[0]}. Get another"
            " copy, or use `ipse import --accept-altered`."
        )
    report = ImportReport(signer=None if verdict.faults else verdict.signer)
    if verdict.faults:
        report.notes.append(f"It was altered after it was signed: {verdict.faults[0]}.")
    if verdict.added:
        report.notes.append(f"The signature does not cover {excerpt(', '.join(verdict.added))}.")
    elif archive.unprotected:
        listed = excerpt(", ".join(archive.unprotected))
        report.notes.append(f"Members that were not encrypted were left out: {listed}.")
    return report


def import_into(home: Home, archive: Archive, report: ImportReport, if_living: IfLiving) -> None:
    """Bring in what can be read without opening the agent, and wipe whatever that replaced."""
    with closing(Database(locate(home))) as db:
        bring_in(db, archive, report, if_living, in_part=True)
        archive_kept.drop_compromised(db)
        erasure.wipe(db)


def bring_in(
    db: Database,
    archive: Archive,
    report: ImportReport,
    if_living: IfLiving = "refuse",
    *,
    in_part: bool = False,
) -> SoulRecord:
    """An archive of ipse's comes in whole or not at all.

    With `in_part` its readable records may make a new agent, and the report `is_incomplete`.
    """
    fingerprint = signature.fingerprint(archive.digests)
    arriving = _identify(archive) if archive.is_ours else foreign.identify(archive)
    with db.large_cache(), db.transaction():
        known = store.soul_of_archive(db, fingerprint)
        living = next((r for r in souls.every(db) if r.id == (known or arriving.id)), None)
        if living and known and if_living == "refuse":
            report.soul, report.outcome = living.handle, "unchanged"
            return living
        if living and if_living == "refuse":
            raise InputError(
                f"{archive.path} holds another state of {living.handle}, who lives in this home."
                " Open that by name, or use `ipse import` with --replace or --copy."
            )
        if living and if_living == "replace":
            record, report.outcome = living, "replaced"
            _replace(db, living, archive, report)
        else:
            wanted = replace(arriving, id=uuid.uuid4().hex) if living else arriving
            record, report.outcome = _add(db, wanted), "imported"
            _load(db, record.id, archive, report)
        report.is_incomplete = archive.is_ours and report.skipped > 0
        if not report.is_incomplete:
            store.note_archive(db, record.id, fingerprint)
        elif report.outcome == "replaced" or not in_part:
            raise _unreadable(archive, report, "--copy " if living else "")
    report.soul = record.handle
    return record


def _unreadable(archive: Archive, report: ImportReport, flag: str) -> InputError:
    return InputError(
        f"Nothing was changed, as {report.skipped:,} of the records in {archive.path} cannot be"
        f" read. {report.faults[0]} Upgrade ipse or export it again; or, to add the rest as a new"
        f" agent, run: ipse import {flag}{shlex.quote(str(archive.path))}"
    )


def _identify(archive: Archive) -> SoulRecord:
    given, _ = agent_record.read(archive)
    if not _SOUL_ID.fullmatch(given["id"]):
        raise archive.damaged("the agent's id is not 32 hexadecimal digits")
    handle = handle_for(given["handle"])
    return SoulRecord(given["id"], handle, None, given["born_as"], given["created_at"])


def _add(db: Database, record: SoulRecord) -> SoulRecord:
    is_born = any(other.born_as == record.born_as for other in souls.every(db))
    return souls.add(db, replace(record, born_as=None) if is_born else record)


def _replace(db: Database, living: SoulRecord, archive: Archive, report: ImportReport) -> None:
    """The agent keeps its handle, its persona file, its choice of models and its key."""
    chosen, seed = souls.settings(db, living.id), signing_keys.stored(db, living.id)
    store.empty_soul(db, living)
    if seed:
        signing_keys.adopt(db, living.id, seed)
    _load(db, living.id, archive, report)
    for name, value in chosen.items():
        if not agent_record.is_portable(name, value) or name in ("embedding_model", "engine"):
            souls.set_setting(db, living.id, name, value)
    if living.path:
        number = report.counts["persona versions"]
        report.notes.append(
            f"The persona is still read from {living.path}. To put the archive's there:"
            f" ipse persona restore {living.handle} {number}"
        )


def _load(db: Database, soul_id: str, archive: Archive, report: ImportReport) -> None:
    if archive.is_ours:
        loader = Loader(db, soul_id, archive, report)
        loader.load(versions=agent_record.load(db, soul_id, archive, report))
        memory.load(loader)
        archive.unread -= {foreign.CUSTOM_LAYERS, *(f"memory/{n}.json" for n in entries.LAYERS)}
    else:
        foreign.load(db, soul_id, archive, report)
    _adopt_key(db, soul_id, archive, report)
    _keep_the_rest(db, soul_id, archive)


def _adopt_key(db: Database, soul_id: str, archive: Archive, report: ImportReport) -> None:
    given = [archive.read(name) for name in (names.PRIVATE_KEY, names.THEIR_PRIVATE_KEY)]
    seed = next((key for key in given if len(key) == _SEED_BYTES), None)
    if seed and names.CHAIN not in archive:
        archive.unread.discard(names.THEIR_PUBLIC_KEY)
    if seed and not signing_keys.stored(db, soul_id):
        signing_keys.adopt(db, soul_id, seed)
        report.notes.append(
            f"It came with its private key, so it signs as {signing.did_of(seed)},"
            " and so can anyone who has this archive."
        )


def _keep_the_rest(db: Database, soul_id: str, archive: Archive) -> None:
    part = SoulPart(soul_id)
    ours = views.documents(db, part, store.layer_sizes(db, part))
    theirs = {name: archive.document(name) for name in ours}
    for key in _OF_ONE_EXPORT:
        theirs[names.MANIFEST].pop(key, None)
    patches.keep(db, soul_id, ours, theirs)
    unknown = sorted(archive.unread - {views.DNA, names.SIGNATURE})
    if sum(map(archive.size, unknown)) > names.MAX_KEPT:
        raise InputError(
            f"In {archive.path}, members that ipse does not know unpack past the limit of"
            f" {names.MAX_KEPT // 2**20} MiB; take some out."
        )
    for name in unknown:
        archive_kept.keep(db, soul_id, "member", name, archive.read(name))
    archive_kept.store_tally(db, soul_id)
