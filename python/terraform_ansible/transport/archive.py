"""Sends a worker only those parts of a module's zip that it lacks: most of each zip is in every other one."""

from __future__ import annotations

import base64
import hashlib
import struct

from .session import Step

# The sizes in a zip entry's own header: zipfile does not tell where an entry's data starts.
_ZIP_ENTRY = struct.Struct("<18xI4xHH")


def digest(encoded: bytes) -> str:
    return hashlib.sha256(encoded).hexdigest()[:24]


def upload(encoded: bytes, name: str, held: str) -> tuple[list[Step], str]:
    """Takes a zip in base64, its digest, and the names of the zips and pieces that a worker holds.

    Returns the steps that give the worker the zip, and the names after them.
    """
    if name in held:
        return [], held
    recipe: list[tuple[str, int | None]] = []
    body = bytearray()
    for piece, data in _pieces(base64.b64decode(encoded)):
        if piece and piece in held:
            recipe.append((piece, None))
        else:
            recipe.append((piece, len(data)))
            body += data
            held += f" {piece}" if piece else ""
    return [Step({"do": "payload", "payload": name, "recipe": recipe}, bytes(body))], f"{held} {name}"


def _pieces(data: bytes) -> list[tuple[str, bytes]]:
    """Cuts the zip where each file's data starts and ends, and names the data."""
    pieces, position = [], 0
    while data.startswith(b"PK\3\4", position):
        size, name_size, extra_size = _ZIP_ENTRY.unpack_from(data, position)
        start = position + _ZIP_ENTRY.size + name_size + extra_size
        content = data[start : start + size]
        pieces += [("", data[position:start]), (hashlib.sha256(content).hexdigest()[:16], content)]
        position = start + size
    return [*pieces, ("", data[position:])]
