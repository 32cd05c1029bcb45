"""The character card inside a PNG."""

import base64
import zlib
from collections.abc import Iterator

from ipse.errors import PersonaError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_MAX_CARD = 20_000_000


def embedded_card(file: str, data: bytes) -> bytes:
    """The card's JSON. A V3 card wins over the V2 copy that is kept beside it."""
    chunks = {keyword.lower(): (kind, body) for kind, keyword, body in _text_chunks(data)}
    chunk = chunks.get(b"ccv3") or chunks.get(b"chara")
    if chunk is None:
        raise PersonaError(
            f"{file} is a PNG without a character card; editors and chat apps strip it, "
            "so use the original download or the card's JSON."
        )
    try:
        text = _contents(*chunk).strip()
        return text if text.startswith(b"{") else base64.b64decode(text + b"==", altchars=b"-_")
    except (ValueError, zlib.error):
        raise PersonaError(
            f"The card in {file} is damaged or over {_MAX_CARD // 10**6} MB; export it again."
        ) from None


def _text_chunks(data: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    position = len(SIGNATURE)
    while (kind := data[position + 4 : position + 8]).isalpha():
        end = position + 8 + int.from_bytes(data[position : position + 4])
        if kind in (b"tEXt", b"zTXt", b"iTXt"):
            keyword, _, body = data[position + 8 : end].partition(b"\0")
            yield kind, keyword, body
        position = end + 4


def _contents(kind: bytes, body: bytes) -> bytes:
    if kind == b"tEXt":
        return body
    if kind == b"zTXt":
        return _inflated(body[1:])
    _language, _translated_keyword, text = body[2:].split(b"\0", 2)
    return _inflated(text) if body[0] else text


def _inflated(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    text = inflater.decompress(packed, _MAX_CARD)
    if not inflater.eof:
        raise zlib.error("cut short or too large")
    return text
