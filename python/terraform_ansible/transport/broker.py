"""Borrows sessions from the broker. protocol.go lists the requests."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import pathlib
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from terraform_ansible import shared_fork

from . import commands
from .session import Header, Session
from .worker import boot
from .worker.wire import Declined


class Lost(Exception):
    """The session ended with a request under way, which may or may not have run."""


class Broker:
    """A connection to the broker, made when it is needed. When it closes, the broker takes back what it has lent."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.socket: socket.socket | None = None

    def ask(self, op: str, **fields: Any) -> tuple[Header, list[int]]:
        """A broker that has stopped refuses everything."""
        line, fds = b"", []
        try:
            if not self.socket:
                self.socket = socket.socket(socket.AF_UNIX)
                self.socket.connect(self.path)
            self.socket.sendall(json.dumps({"op": op, **fields}).encode() + b"\n")
            while not line.endswith(b"\n"):
                shared_fork.await_reply(self.socket)
                chunk, more, _, _ = socket.recv_fds(self.socket, 1 << 16, 1)
                if not chunk:
                    raise ConnectionResetError
                line += chunk
                fds += more
        except BaseException as error:
            self.close()  # Or the next request would get the reply to this one.
            if not isinstance(error, OSError):
                raise
            return {"refused": "no broker"}, []
        return json.loads(line), fds

    def close(self) -> None:
        if self.socket:
            self.socket.close()
            self.socket = None


class Login:
    """One ssh command line, up to the host's name, and the way to the sessions that it gives."""

    def __init__(self, broker: Broker, host: str, argv: list[bytes], timeout: float) -> None:
        self.broker = broker
        self.host = host
        self.argv = argv
        self.timeout = timeout
        self.key = hashlib.sha256(b"\0".join(argv)).hexdigest()
        self._notes: Header | None = None

    @property
    def notes(self) -> Header:
        """The notes of the session last used, without opening one."""
        if self._notes is None:
            self._notes = self.broker.ask("peek", key=self.key)[0].get("notes") or {}
        return self._notes

    @contextmanager
    def plain_ssh(self, reason: str) -> Iterator[None]:
        """Counts a command that falls back, and keeps the broker from taking the connection for idle meanwhile."""
        with closing(Broker(self.broker.path)) as broker:
            broker.ask("fallback", key=self.key, host=self.host, reason=reason)
            yield

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Lends a session. After an exception, such as a task's timeout, the broker lets it finish and then ends it."""
        with ExitStack() as on_exception:
            broker = on_exception.enter_context(closing(self.broker))
            session = self._borrow(broker)
            try:
                with session.socket:
                    yield session
            except (OSError, EOFError) as error:
                raise Lost(broker.ask("discard")[0].get("stderr") or str(error)) from None
            if session.reusable:
                self._notes = session.notes
                broker.ask("return", notes=session.notes, other_users=session.notes.get("other_users"), **session.ran)
            else:
                self._notes = {}
                broker.ask("discard")
            on_exception.pop_all()

    def _borrow(self, broker: Broker) -> Session:
        while True:
            reply, fds = broker.ask("borrow", key=self.key, host=self.host)
            if not fds and "refused" not in reply:
                reply, fds = self._open(broker)
            if reply.get("busy"):
                continue  # Another task has opened the last session that the host may have.
            if not fds:
                raise Declined(reply.get("refused", "too many open files"))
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
            command=commands.START_WORKER,
            input=worker_code().decode(),
            greeting=boot.GREETING.decode(),
            # Connecting may take the whole of ssh's own timeout.
            timeout=2 * self.timeout,
        )


def worker_code() -> bytes:
    """What commands.START_WORKER reads."""
    files = pathlib.Path(boot.__file__).parent.glob("*.py")
    return boot.second_line("dispatcher", {file.stem: file.read_text("ascii") for file in files})


def _base64(value: bytes) -> str:
    return base64.b64encode(value).decode()
