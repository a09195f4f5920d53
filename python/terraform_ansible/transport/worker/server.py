"""Keeps Ansible's code imported, and forks for each module.

It is started by the very command that would have started the module, so its user, environment and interpreter
are the module's. When the same command might now give something else, it says that it is stale.
"""

import gc
import os
import shutil
import sys
import tempfile
from typing import TYPE_CHECKING

from .library import BYTECODE, Library, Payload
from .script import run_module
from .task import Task
from .watch import Watch
from .wire import Declined, Wire

if TYPE_CHECKING:
    from .wire import Frame, Header


class Server:
    def __init__(self, wire: Wire, interpreter: str, become: bool) -> None:
        self.wire = wire
        self.interpreter = interpreter
        self.become = become
        # A wrapper, such as pyenv's, may choose another Python each time.
        if shutil.which(interpreter) != sys.executable:
            raise Declined("the interpreter is a wrapper")
        temp = os.path.realpath(tempfile.gettempdir())
        self.watch = Watch(temp)
        # The directory only exists during a task, so that a host which loses power between two keeps nothing.
        self.directory = temp + "/ansible_payload_" + os.urandom(8).hex()
        self.library = Library(self.directory + "/ansible_payload.zip")
        self.payloads: dict[str, Payload] = {}
        self.used = False
        sys.path.insert(0, self.library.archive)
        sys.meta_path.insert(0, self.library)

    def serve(self) -> None:
        """Reads three frames: the step with its parameters, a zip that is new here, and earlier servers' bytecode."""
        (step, params), (_, data), (_, compiled) = [(self.wire.header(), self.wire.body()) for _ in range(3)]
        if self.used and (self.watch.changed() or shutil.which(self.interpreter) != sys.executable):
            return self.wire.send({"stale": True})
        self.used = True
        self.library.inherit(compiled)
        if data:
            self.payloads[step["payload"]] = self.library.read(data)
        try:
            # Fails if anyone else has taken the name.
            os.mkdir(self.directory, 0o700)
        except OSError:
            return self.wire.send({"stale": True})
        try:
            answer = self.run(step, params)
        except Declined as reason:
            answer = {"declined": str(reason)}, b""
        finally:
            try:
                os.unlink(self.library.archive)
                os.rmdir(self.directory)
            except OSError:
                shutil.rmtree(self.directory, ignore_errors=True)
        self.wire.send(*answer)

    def run(self, step: "Header", params: bytes) -> "Frame":
        if step["written"] and not os.access(step["script"], os.R_OK):
            raise Declined("the user cannot read the module")
        payload = self.payloads[step["payload"]]
        try:
            # For modules that start another Python on their own code, as apt and dnf do.
            with open(self.library.archive, "wb") as archive:
                archive.write(payload.data)
            if self.library.use(payload, step["entry"]["shared"]):
                self.watch.add_loaded_code(skip=self.directory)
            if hasattr(gc, "freeze"):
                gc.freeze()  # Or every fork's collector copies the whole heap.
            task = Task(step["tty"], self.become, step["sudo_terminal"])
        except OSError as error:
            raise Declined(f"preparing the module failed: {error.strerror}") from None
        self.wire.send({"started": True}, self.library.take_compiled())
        private = [self.wire.incoming, self.wire.outgoing, *self.watch.descriptors]
        return task.run(lambda: run_module(step, params, self.library.archive), self.wire.incoming, private)


def connect(path: str, token: str) -> int:
    """Returns the descriptor to read from in place of the standard input, which sudo may record."""
    import socket

    try:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(path)
        connection.sendall(token.encode())
    except OSError:
        raise Declined("the become user cannot reach a socket in /tmp") from None
    return connection.detach()


def main(sources: "dict[str, str]") -> None:
    wire = Wire(os.dup(0), os.dup(1))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(nowhere, fd)
    os.close(nowhere)
    try:
        start = wire.header()
        try:
            if "socket" in start:
                os.close(wire.incoming)
                wire.incoming = connect(start["socket"], start["token"])
            server = Server(wire, start["interpreter"], start["become"])
        except Declined as reason:
            return wire.send({"declined": str(reason)})
        wire.send({"uid": os.getuid(), "bytecode": BYTECODE})
        while True:
            server.serve()
    except EOFError:
        os._exit(0)
