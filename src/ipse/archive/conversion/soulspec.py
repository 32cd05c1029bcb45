"""A SoulSpec 0.5 package: a folder with soul.json and the Markdown files that it lists."""

from typing import Any

from ipse import persona
from ipse.archive.conversion import losses, markdown
from ipse.archive.conversion.original import ConvertedFiles, SourcePersona, json_file
from ipse.persona.parsers import decode
from ipse.persona.source import mapping
from ipse.persona.workspace import MANIFEST, PERSONA_FILES

_LONGEST_DESCRIPTION = 160
_MOST_TAGS = 10
# SPDX's word for a licence that is not known. Choosing one is for the owner.
_NO_LICENCE = "NOASSERTION"


def to_soulspec(original: SourcePersona) -> ConvertedFiles:
    files = _markdown_files(original)
    manifest = _manifest(original, files)
    soul = manifest["files"]["soul"]
    files[soul] = markdown.with_lessons(files[soul], original)
    files[MANIFEST] = json_file(manifest)
    reopened = persona.parse(files)
    if original.manifest:
        lost = [f"{file}, which soul.json lists" for file in losses.unread_files(original)]
    else:
        kept = ["creator", *(["tags"] if len(original.tags) <= _MOST_TAGS else [])]
        lost = losses.left_behind(original, kept)
    lost += losses.differences(original.document, reopened)
    notes = [*losses.given_name(original), *markdown.macro_notes(b"".join(files.values()))]
    notes += losses.added_rules(original.document, reopened)
    if manifest["license"] == _NO_LICENCE:
        notes.append("Before publishing, set license, author and category in soul.json.")
    return ConvertedFiles(files, lost, notes)


def _markdown_files(original: SourcePersona) -> dict[str, bytes]:
    if not original.is_folder:
        return {markdown.FILE: markdown.soul_md(original)}
    files = {
        file: decode(file, data)[0].encode()
        for file, data in original.files.items()
        if file.lower() != MANIFEST
    }
    if not _soul_file(original, files):
        files[markdown.FILE] = f"# {original.name}\n".encode()
    return files


def _soul_file(original: SourcePersona, files: dict[str, bytes]) -> str | None:
    listed = mapping(original.manifest.get("files")).get("soul") or original.manifest.get("soul")
    spelled = {file.lower(): file for file in files}
    return spelled.get(losses.plain_path(str(listed))) or spelled.get("soul.md")


def _manifest(original: SourcePersona, files: dict[str, bytes]) -> dict[str, Any]:
    """The manifest, with every required field. An existing one keeps its values."""
    manifest: dict[str, Any] = {
        "specVersion": "0.5",
        "name": original.slug,
        "displayName": original.name,
        "version": f"{original.version}.0.0",
        "description": original.summary(_LONGEST_DESCRIPTION),
        "author": {"name": original.author or "unknown"},
        "license": _NO_LICENCE,
        "tags": original.tags[:_MOST_TAGS],
        "category": "general",
    } | original.manifest
    if isinstance(manifest["author"], str):
        manifest["author"] = {"name": manifest["author"]}
    roles = {file.lower()[:-3]: file for file in files if file.lower() in PERSONA_FILES}
    manifest["files"] = roles | mapping(manifest.get("files"))
    absent = losses.unread_files(original)
    for group in {"files", "examples"} & manifest.keys():
        if isinstance(manifest[group], dict):
            manifest[group] = {k: file for k, file in manifest[group].items() if file not in absent}
    manifest["files"]["soul"] = _soul_file(original, files)
    return manifest
