"""Frames: two lengths, a JSON header and a body. python/fast_session.py is the other end."""

import json
import os
import struct

# Importing typing would add a third to the agent's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Header = dict[str, Any]
    Frame = tuple[Header, bytes]

LENGTHS = struct.Struct("!IQ")
CHUNK = 1 << 18


class Declined(Exception):
    """Nothing of the step has run, so plain ssh can take it. The text is the reason in the run's log."""


class Wire:
    """A pair of descriptors. Reads are not buffered, so select tells the truth about them."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = incoming
        self.outgoing = outgoing
        self.unread = 0

    def header(self) -> "Header":
        """Reads the next frame up to its body, skipping what is left of the last one."""
        for _ in self.chunks():
            pass
        self.unread = LENGTHS.size
        self.unread, size = LENGTHS.unpack(self.body())
        header: Header = json.loads(self.body().decode())
        self.unread = size
        return header

    def chunks(self) -> "Iterator[bytes]":
        while self.unread:
            chunk = os.read(self.incoming, min(self.unread, CHUNK))
            if not chunk:
                raise EOFError
            self.unread -= len(chunk)
            yield chunk

    def body(self) -> bytes:
        return b"".join(self.chunks())

    def send(self, header: "Header", body: bytes = b"") -> None:
        text = json.dumps(header).encode()
        self.write(LENGTHS.pack(len(text), len(body)) + text + body)

    def write(self, data: bytes) -> None:
        view = memoryview(data)
        while view:
            try:
                view = view[os.write(self.outgoing, view) :]
            except (BrokenPipeError, ConnectionResetError):
                raise EOFError from None


def finished(status: int, stdout: bytes, stderr: bytes) -> "Frame":
    return {"status": status, "stdout": len(stdout)}, stdout + stderr
