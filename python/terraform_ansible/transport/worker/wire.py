"""Frames: two lengths, a JSON header and a body. The connection plugin, dispatcher and servers all use this file."""

import json
import os
import struct

# Importing typing would add a third to the dispatcher's start.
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


class WrongPassword(Declined):
    """Sudo refused the password. To try it again would count twice towards locking the account."""


def frame_start(header: "Header", body_size: int) -> bytes:
    text = json.dumps(header).encode()
    return LENGTHS.pack(len(text), body_size) + text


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
        try:
            header = json.loads(self.body().decode())
        except ValueError:
            header = None
        if not isinstance(header, dict):
            raise EOFError("the answer is garbled")
        self.unread = size
        return header

    def chunks(self) -> "Iterator[bytes]":
        while self.unread:
            chunk = os.read(self.incoming, min(self.unread, CHUNK))
            if not chunk:
                raise EOFError("the connection was closed")
            self.unread -= len(chunk)
            yield chunk

    def body(self) -> bytes:
        return b"".join(self.chunks())

    def send(self, header: "Header", body: bytes = b"") -> None:
        self.write(frame_start(header, len(body)) + body)

    def write(self, data: bytes) -> None:
        view = memoryview(data)
        while view:
            try:
                view = view[os.write(self.outgoing, view) :]
            except (BrokenPipeError, ConnectionResetError):
                raise EOFError("the connection was closed") from None


def finished(status: int, stdout: bytes, stderr: bytes) -> "Frame":
    return {"status": status, "stdout": len(stdout)}, stdout + stderr


def outcome(header: "Header", body: bytes) -> "tuple[int, bytes, bytes]":
    """The reverse of finished."""
    return header["status"], body[: header["stdout"]], body[header["stdout"] :]
