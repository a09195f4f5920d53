"""Speaks to the worker at the far end of one ssh session."""

from __future__ import annotations

import os
import select
import socket
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, NamedTuple

from terraform_ansible import shared_fork

from .worker.wire import Wire, frame_start

Header = dict[str, Any]

# Seconds of silence after which a host may have restarted without a word. Once a module has been sent
# it cannot be sent again, so such a session is tried first.
_TRUSTED_FOR = 2.0


class Step(NamedTuple):
    header: Header
    body: bytes | BinaryIO = b""
    # Does the same through plain ssh, for a step that Ansible was told had succeeded.
    replay: Callable[[], object] | None = None


class Session:
    def __init__(self, fd: int, notes: Header) -> None:
        self.socket = socket.socket(fileno=fd)
        self.socket.setblocking(True)
        self.wire = Wire(fd, fd)
        # Kept by the broker from one task to the next.
        self.notes = notes
        # For the run's statistics.
        self.ran: Header = {}
        self.reusable = True

    def send(self, steps: Sequence[Step], answer: bool = True) -> None:
        data = bytearray(frame_start({"steps": len(steps), "answer": answer}, 0))
        for header, body, _ in steps:
            if isinstance(body, bytes):
                data += frame_start(header, len(body)) + body
                continue
            size = os.fstat(body.fileno()).st_size
            self._write(data + frame_start(header, size))
            data.clear()
            body.seek(0)
            with shared_fork.waiting():
                if size and self.socket.sendfile(body, 0, size) != size:
                    raise EOFError("the file shrank as it was sent")
        self._write(data)

    def _write(self, data: bytearray) -> None:
        try:
            sent = self.socket.send(data, socket.MSG_DONTWAIT)
        except BlockingIOError:
            sent = 0
        if sent < len(data):
            with shared_fork.waiting():
                self.socket.sendall(data[sent:])

    @shared_fork.waiting()
    def receive(self) -> tuple[Header, bytes]:
        return self.wire.header(), self.wire.body()

    def responds(self, idle: float, timeout: float) -> bool:
        if idle < _TRUSTED_FOR:
            # An idle worker says nothing, so anything to read is the session's end.
            return not self._readable(0)
        try:
            self.send([])
            with shared_fork.waiting():
                has_answer = self._readable(timeout)
            return has_answer and "done" in self.receive()[0]
        except (OSError, EOFError):
            return False

    def _readable(self, timeout: float) -> bool:
        events = select.poll()
        events.register(self.socket, select.POLLIN)
        return bool(events.poll(1000 * timeout))
