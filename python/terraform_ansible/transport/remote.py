"""Does a task's work on the host in as few round trips as possible.

Around each module Ansible makes a directory, uploads the module, sets its mode and removes the directory. Those steps
are answered at once and sent along with the next one whose answer matters: one round trip for a module, not six.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import BinaryIO

from ansible.errors import AnsibleConnectionFailure

from . import archive
from .broker import Login, Lost
from .payload import Payload
from .session import Header, Session, Step
from .worker.wire import Declined, WrongPassword, outcome

Result = tuple[int, bytes, bytes]


class Remote:
    """Every method raises Declined if its own step has not run, and plain ssh must take it after settle()."""

    def __init__(self) -> None:
        self.deferred: list[Step] = []

    def defer(self, replay: Callable[[], object], body: bytes = b"", **header: object) -> None:
        self.deferred.append(Step(header, body, replay))

    def settle(self, login: Login) -> None:
        """Brings the host up to what Ansible has been told, before plain ssh goes there."""
        if self.deferred or login.notes.get("other_users"):
            try:
                self._exchange(login, lambda _: [Step({"do": "end_other_users"})])
            except Declined:
                steps, self.deferred = self.deferred, []
                for step in steps:
                    if step.replay:
                        step.replay()

    def shell(self, login: Login, command: str, stdin: bytes, note: Callable[[Header, Result], None]) -> Result:
        def learn(session: Session, answer: Header, body: bytes) -> None:
            note(session.notes, outcome(answer, body))

        return outcome(*self._exchange(login, lambda _: [Step({"do": "shell", "command": command}, stdin)], learn))

    def module(self, login: Login, payload: Payload, path: str | None, tty: bool, start: Header) -> Result:
        digest, held = archive.digest(payload.archive), ""
        # The worker needs no script, unless Ansible has already had to put it there for setfacl or chown.
        unsent = [step for step in self.deferred if step.header["path"] == path]
        header = {
            "do": "module",
            "start": start,
            "payload": digest,
            "name": payload.name,
            "entry": payload.entry,
            "script": path,
            "written": bool(path and not unsent),
            "tty": tty,
        }

        def steps(notes: Header) -> list[Step]:
            nonlocal held
            upload, held = archive.upload(payload.archive, digest, notes.get("held", ""))
            return [*upload, Step(header, payload.params)]

        def learn(session: Session, answer: Header, body: bytes) -> None:
            session.notes["held"] = held
            session.ran = {"module": True, "become": bool(start["become"])}

        self.deferred = [step for step in self.deferred if step.header["path"] != path]
        try:
            return outcome(*self._exchange(login, steps, learn))
        except Declined:
            self.deferred += unsent
            raise

    def put(self, login: Login, file: BinaryIO, path: str, mode: int) -> None:
        self._exchange(login, lambda _: [Step({"do": "put", "path": path, "mode": mode}, file)])

    def fetch(self, login: Login, path: str, local_path: str) -> None:
        # Apart, so that giving up halfway through the file leaves no doubt about the deferred steps.
        self.settle(login)
        self._exchange(
            login, lambda _: [Step({"do": "fetch", "path": path})], receive=partial(_receive_file, local_path)
        )

    def remove(self, login: Login, directory: str) -> None:
        """Does not wait: nothing depends on the answer, and the worker does it before anything else."""
        self.deferred = [step for step in self.deferred if not step.header["path"].startswith(directory)]
        try:
            with login.session() as session:
                session.send([Step({"do": "remove", "path": directory})], answer=False)
        except Lost:
            raise Declined("the session ended") from None

    def _exchange(
        self,
        login: Login,
        steps: Callable[[Header], list[Step]],
        learn: Callable[[Session, Header, bytes], None] | None = None,
        receive: Callable[[Session], tuple[Header, bytes]] = Session.receive,
    ) -> tuple[Header, bytes]:
        """Sends the deferred steps and then these, and returns the last one's answer."""
        for _ in range(2):
            try:
                with login.session() as session:
                    # Whatever cuts the exchange short, these must not be sent again.
                    deferred, self.deferred = self.deferred, []
                    session.send([*deferred, *steps(session.notes)])
                    answer, body = receive(session)
                    self.deferred = deferred[answer["done"] :]
                    session.notes["other_users"] = answer["other_users"]
                    session.reusable = "stale" not in answer
                    if "lost" in answer:
                        raise EOFError("the worker was killed")
                    if learn and "status" in answer:
                        learn(session, answer, body)
            except Lost as error:
                raise AnsibleConnectionFailure(
                    f"The connection to the host was lost during the task: {error}"
                ) from None
            if "declined" in answer:
                raise (WrongPassword if answer.get("wrong_password") else Declined)(answer["declined"])
            if "stale" not in answer:
                return answer, body
        raise Declined("the host's settings keep changing")


def _receive_file(path: str, session: Session) -> tuple[Header, bytes]:
    """Writes the parts of a file that come before the answer. The first part has the mode."""
    with ExitStack() as files:
        answer, body = session.receive()
        while "part" in answer:
            try:
                if "mode" in answer:
                    # As sftp does: the remote mode, writable by its owner.
                    flags, mode = os.O_WRONLY | os.O_CREAT | os.O_TRUNC, answer["mode"] & 0o777 | 0o200
                    file = files.enter_context(open(os.open(path, flags, mode), "wb"))
                file.write(body)
                file.flush()
            except OSError:
                raise Declined("the local file cannot be written") from None
            answer, body = session.receive()
        return answer, body
