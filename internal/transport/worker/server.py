"""Keeps Ansible's code imported, and forks for each module.

It is started by the very command that would have started the module, so its user, environment and interpreter
are the module's. When the same command might now give something else, it says that it is stale.
"""

import os
import shutil
import site
import sys
import tempfile
from typing import TYPE_CHECKING

from .payload import Library, Payload
from .task import Task, run_module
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
        # Installing a package changes the folder that it goes to.
        places = [*sys.path, site.getusersitepackages(), *site.getsitepackages()]
        places += ["/etc/ld.so.cache", "/usr/lib/locale", "/usr/lib/locale/locale-archive"]
        self.watch = Watch([*places, sys.executable, sys.prefix + "/pyvenv.cfg"])
        # The folder only exists during a task, so that a host which loses power between two keeps nothing.
        self.folder = os.path.realpath(tempfile.gettempdir()) + "/ansible_payload_" + os.urandom(8).hex()
        self.library = Library(self.folder + "/ansible_payload.zip")
        self.payloads: dict[str, Payload] = {}
        sys.path.insert(0, self.library.archive)
        sys.meta_path.insert(0, self.library)

    def serve(self) -> None:
        step, params = self.wire.header(), self.wire.body()
        self.wire.header()
        data = self.wire.body()
        if self.watch.changed() or shutil.which(self.interpreter) != sys.executable:
            return self.wire.send({"stale": True})
        if data:
            self.payloads[step["payload"]] = self.library.read(data)
        try:
            # Fails if anyone else has taken the name.
            os.mkdir(self.folder, 0o700)
        except OSError:
            return self.wire.send({"stale": True})
        try:
            answer = self.run(step, params)
        except Declined as reason:
            answer = {"declined": str(reason)}, b""
        finally:
            try:
                os.unlink(self.library.archive)
                os.rmdir(self.folder)
            except OSError:
                shutil.rmtree(self.folder, ignore_errors=True)
        self.wire.send(*answer)

    def run(self, step: "Header", params: bytes) -> "Frame":
        if step["written"] and not os.access(step["script"], os.R_OK):
            raise Declined("the user cannot read the module")
        payload = self.payloads[step["payload"]]
        try:
            # For modules that start another Python on their own code, as apt and dnf do.
            with open(self.library.archive, "wb") as archive:
                archive.write(payload.data)
            self.library.use(payload)
            task = Task(step["tty"], self.become)
        except OSError as error:
            raise Declined(f"preparing the module failed: {error.strerror}") from None
        self.wire.send({"started": True})
        return task.run(lambda: run_module(step, params, self.library.archive), self.wire)


def main(bootstrap: bytes) -> None:
    wire = Wire(os.dup(0), os.dup(1))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(nowhere, fd)
    os.close(nowhere)
    try:
        wire.write(b"\n")
        start = wire.header()
        try:
            server = Server(wire, start["interpreter"], start["become"])
        except Declined as reason:
            return wire.send({"declined": str(reason)})
        wire.send({"uid": os.getuid()})
        while True:
            server.serve()
    except EOFError:
        os._exit(0)
