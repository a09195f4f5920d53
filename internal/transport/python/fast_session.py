"""Borrows a session from the broker, and speaks to the worker at its far end."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import socket
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, BinaryIO, NamedTuple

Header = dict[str, Any]

_LENGTHS = struct.Struct("!IQ")
_CHUNK = 1 << 18
# Seconds of silence after which a host may have restarted without a word. Once a module has been sent
# it cannot be sent again, so such a session is tried first.
_TRUSTED_FOR = 2.0


class Unavailable(Exception):
    """There is no session, and nothing was sent. The text is the reason in the run's log."""


class Lost(Exception):
    """The session ended with a request under way, which may or may not have run."""


class Step(NamedTuple):
    header: Header
    body: bytes | BinaryIO = b""
    # Does the same through plain ssh, for a step that Ansible was told had succeeded.
    replay: Callable[[], object] | None = None


class Session:
    def __init__(self, fd: int, notes: Header) -> None:
        self.socket = socket.socket(fileno=fd)
        self.socket.setblocking(True)
        # Kept by the broker from one task to the next.
        self.notes = notes
        # For the run's statistics.
        self.ran: Header = {}
        self.reusable = True

    def send(self, steps: Sequence[Step], answer: bool = True) -> None:
        data = bytearray(_frame({"steps": len(steps), "answer": answer}, 0))
        for header, body, _ in steps:
            if isinstance(body, bytes):
                data += _frame(header, len(body)) + body
                continue
            size = os.fstat(body.fileno()).st_size
            self.socket.sendall(data + _frame(header, size))
            data.clear()
            body.seek(0)
            if size and self.socket.sendfile(body, 0, size) != size:
                raise EOFError("the file shrank as it was sent")
        self.socket.sendall(data)

    def receive(self) -> tuple[Header, bytes]:
        header_size, body_size = _LENGTHS.unpack(self._read(_LENGTHS.size))
        try:
            return json.loads(self._read(header_size)), self._read(body_size)
        except ValueError:
            raise EOFError("the worker's answer is garbled") from None

    def responds(self, idle: float, timeout: float) -> bool:
        try:
            if idle < _TRUSTED_FOR:
                # An idle worker says nothing, so anything to read is the session's end.
                self.socket.recv(1, socket.MSG_DONTWAIT)
                return False
            self.socket.settimeout(timeout)
            self.send([])
            answer, _ = self.receive()
            self.socket.settimeout(None)
            return "stale" not in answer
        except BlockingIOError:
            return True
        except (OSError, EOFError):
            return False

    def _read(self, size: int) -> bytes:
        chunks = []
        while size:
            chunks.append(self.socket.recv(min(size, _CHUNK)))
            if not chunks[-1]:
                raise EOFError("the connection was closed")
            size -= len(chunks[-1])
        return b"".join(chunks)


class Broker:
    """One connection to the broker; see protocol.go."""

    def __init__(self, path: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(path)
        except OSError:
            self.socket.close()
            raise Unavailable("no broker") from None

    def ask(self, op: str, **fields: Any) -> tuple[Header, list[int]]:
        """A broker that has stopped refuses everything."""
        line, fds = b"", []
        try:
            self.socket.sendall(json.dumps({"op": op, **fields}).encode() + b"\n")
            while not line.endswith(b"\n"):
                chunk, more, _, _ = socket.recv_fds(self.socket, 1 << 16, 1)
                if not chunk:
                    raise ConnectionResetError
                line += chunk
                fds += more
        except OSError:
            return {"refused": "no broker"}, []
        return json.loads(line), fds

    def close(self) -> None:
        self.socket.close()


def tell(path: str, op: str, **fields: Any) -> Header:
    try:
        with closing(Broker(path)) as broker:
            return broker.ask(op, **fields)[0]
    except Unavailable:
        return {}


class Login:
    """One ssh command line, and the way to the sessions that it gives."""

    def __init__(self, broker_path: str, host: str, argv: list[bytes], timeout: float) -> None:
        self.broker_path = broker_path
        self.host = host
        self.argv = argv
        self.timeout = timeout
        self.key = hashlib.sha256(b"\0".join(argv)).hexdigest()
        self._notes: Header | None = None

    @property
    def notes(self) -> Header:
        """The notes of the session last used, without opening one."""
        if self._notes is None:
            self._notes = tell(self.broker_path, "peek", key=self.key).get("notes") or {}
        return self._notes

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Lends a session. An exception, such as a task's timeout, leaves it unreturned, and the broker ends it."""
        with closing(Broker(self.broker_path)) as broker:
            session = self._borrow(broker)
            try:
                with session.socket:
                    yield session
            except (OSError, EOFError) as error:
                raise Lost(broker.ask("discard")[0].get("stderr") or str(error)) from None
            self._notes = session.notes
            if session.reusable:
                broker.ask("return", notes=session.notes, **session.ran)
            else:
                broker.ask("discard")

    def _borrow(self, broker: Broker) -> Session:
        while True:
            reply, fds = broker.ask("borrow", key=self.key)
            if not fds and "refused" not in reply:
                reply, fds = self._open(broker)
            if not fds:
                raise Unavailable(reply.get("refused", "too many open files"))
            session = Session(fds[0], reply.get("notes") or {})
            if "idle" not in reply or session.responds(reply["idle"], self.timeout):
                return session
            session.socket.close()
            broker.ask("discard")

    def _open(self, broker: Broker) -> tuple[Header, list[int]]:
        return broker.ask(
            "open",
            key=self.key,
            host=self.host,
            argv=[_base64(argument) for argument in self.argv],
            env=[_base64(name + b"=" + value) for name, value in os.environb.items()],
            dir=_base64(os.getcwdb()),
            # Connecting may take the whole of ssh's own timeout.
            timeout=2 * self.timeout,
        )


def _frame(header: Header, body_size: int) -> bytes:
    text = json.dumps(header).encode()
    return _LENGTHS.pack(len(text), body_size) + text


def _base64(value: bytes) -> str:
    return base64.b64encode(value).decode()
