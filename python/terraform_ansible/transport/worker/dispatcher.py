"""Serves batches of steps from the connection plugin, one batch at a time, as the login user."""

import gc
import io
import os
import stat

from .boot import second_line
from .login import Login, spawn
from .servers import Servers
from .wire import CHUNK, Declined, Wire, WrongPassword, finished

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .wire import Frame, Header


def path_of(step: "Header") -> bytes:
    return str(step["path"]).encode("utf-8", "surrogateescape")


class Dispatcher:
    def __init__(self, sources: "dict[str, str]") -> None:
        self.wire = Wire(0, 1)
        self.login = Login()
        self.servers = Servers(second_line("server", sources), self.wire.outgoing)
        self.pieces: dict[str, bytes] = {}
        self.payloads: dict[str, list[bytes]] = {}

    def serve_batch(self) -> None:
        """Takes steps until one is declined. The answer is the last step's, with the number that were taken."""
        batch = self.wire.header()
        answer: Header = {}
        body, done = b"", 0
        for index in range(batch["steps"]):
            step = self.wire.header()
            if "stale" in answer or "declined" in answer:
                continue
            try:
                if index == 0 and batch["answer"] and self.login.changed():
                    answer = {"stale": True}
                    continue
                answer, body = getattr(self, "do_" + step["do"])(step) or ({}, b"")
                done += 1
            except Declined as reason:
                answer = {"declined": str(reason), "wrong_password": isinstance(reason, WrongPassword)}
            except OSError as error:
                # Plain ssh then meets the same error, and Ansible reports it in its usual words.
                answer = {"declined": f"{step['do']} failed: {error.strerror}"}
        # The plugin only reads once it has written everything.
        for _ in self.wire.chunks():
            pass
        if batch["answer"]:
            self.wire.send(dict(answer, done=done, other_users=bool(self.servers.of_other_users())), body)

    def do_mkdir(self, step: "Header") -> None:
        os.mkdir(path_of(step), 0o700)

    def do_chmod(self, step: "Header") -> None:
        os.chmod(path_of(step), stat.S_IMODE(os.stat(path_of(step)).st_mode) | step["bits"])

    def do_remove(self, step: "Header") -> None:
        try:
            os.rmdir(path_of(step))
        except OSError:
            spawn(["rm", "-f", "-r", os.fsdecode(path_of(step))]).communicate()

    def do_put(self, step: "Header") -> None:
        with open(os.open(path_of(step), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, step["mode"]), "wb") as file:
            file.writelines(self.wire.chunks())

    def do_fetch(self, step: "Header") -> None:
        mode = os.stat(path_of(step)).st_mode
        if not stat.S_ISREG(mode):
            raise Declined("not a regular file")
        with open(path_of(step), "rb") as file:
            self.wire.send({"part": True, "mode": mode & 0o777})
            for chunk in iter(lambda: file.read(CHUNK), b""):
                self.wire.send({"part": True}, chunk)

    def do_shell(self, step: "Header") -> "Frame":
        process = spawn(["/bin/sh", "-c", os.fsdecode(step["command"].encode("utf-8", "surrogateescape"))])
        stdout, stderr = process.communicate(self.wire.body())
        return finished(process.returncode, stdout, stderr)

    def do_payload(self, step: "Header") -> None:
        """Puts a module's zip together from new pieces and from those of earlier zips, which have no size."""
        body, pieces = io.BytesIO(self.wire.body()), []
        for name, size in step["recipe"]:
            if size is not None:
                self.pieces[name] = body.read(size)
            pieces.append(self.pieces[name])
        self.payloads[step["payload"]] = pieces

    def do_module(self, step: "Header") -> "Frame":
        return self.servers.run(step, self.wire.body(), b"".join(self.payloads[step["payload"]]))

    def do_end_other_users(self, step: "Header") -> None:
        self.servers.end_other_users()


def main(sources: "dict[str, str]") -> None:
    dispatcher = Dispatcher(sources)
    gc.enable()
    try:
        while True:
            dispatcher.serve_batch()
    except EOFError:
        # The other servers see their input close, and follow.
        dispatcher.servers.end_other_users()
        os._exit(0)
