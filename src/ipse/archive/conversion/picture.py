"""A character card as a PNG. The picture itself is left as it is."""

import base64
import hashlib
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from ipse.archive.conversion.original import json_file
from ipse.errors import InputError
from ipse.persona.png import SIGNATURE

_WIDTH, _HEIGHT = 400, 600
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_ASSET = b"chara-ext-asset_"


def with_card(picture: bytes, card: dict[str, Any], former: bytes | None) -> bytes:
    """Any card that `picture` held is taken out. Assets come along from the card's `former` PNG."""
    *chunks, end = (c for c in _chunks(picture) if not _keyword(*c).startswith((b"chara", b"ccv3")))
    chunks += [c for c in _chunks(former) if _keyword(*c).startswith(_ASSET)] if former else []
    copies = {b"chara": card}
    if card.get("spec") == "chara_card_v3":
        # Older apps look only for a V2 card, of which V3 is a superset.
        copies = {b"chara": card | {"spec": "chara_card_v2", "spec_version": "2.0"}, b"ccv3": card}
    for keyword, copy in copies.items():
        chunks.append((b"tEXt", keyword + b"\0" + base64.b64encode(json_file(copy))))
    return _joined([*chunks, end])


def plain(name: str) -> bytes:
    """A portrait of one colour, which is the same for the same name."""
    colour = bytes(64 + byte // 2 for byte in hashlib.sha256(name.encode()).digest()[:3])
    header = struct.pack(">IIBBBBB", _WIDTH, _HEIGHT, 8, 2, 0, 0, 0)
    rows = (b"\0" + colour * _WIDTH) * _HEIGHT
    return _joined([(b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")])


def _chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = len(SIGNATURE)
    while png.startswith(SIGNATURE) and position + 12 <= len(png):
        kind = png[position + 4 : position + 8]
        end = position + 8 + int.from_bytes(png[position : position + 4])
        if zlib.crc32(png[position + 4 : end]).to_bytes(4) != png[end : end + 4]:
            break
        yield kind, png[position + 8 : end]
        if kind == b"IEND":
            return
        position = end + 4
    raise InputError("The picture is not a PNG, or is damaged; save it as a PNG again.")


def _keyword(kind: bytes, body: bytes) -> bytes:
    return body[:80].partition(b"\0")[0].lower() if kind in _TEXT else b""


def _joined(chunks: list[tuple[bytes, bytes]]) -> bytes:
    return SIGNATURE + b"".join(
        len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
        for kind, body in chunks
    )
