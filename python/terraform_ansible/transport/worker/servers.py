"""The dispatcher's end of the servers: starts them, hands them modules, and replaces those that are out of date."""

import os
import time
from select import POLLIN, poll

from .boot import FIRST_LINE, GREETING
from .inlet import Inlet
from .login import Shell, describe_sudo
from .wire import Declined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .wire import Frame, Header

MAX_SERVERS = 4
# Seconds for which a server that did not start is not tried again.
RETRY_AFTER = 30


class Server:
    def __init__(self, start: "Header", sudo: bytes, second_line: bytes, compiled: "dict[str, bytearray]") -> None:
        # What sudo gave a command just before it started this server.
        self.sudo = sudo
        self.payloads: set[str] = set()
        self.shell = Shell(start, start["shell"])
        self.wire = self.shell.wire
        try:
            hello = self.greet(start, second_line)
        except Declined:
            self.shell.end()
            raise
        self.other_user = hello["uid"] not in (0, os.getuid())
        # A server could put anything in its bytecode, so only the same user's next server gets it.
        self.compiled = compiled.setdefault(f"{start['become']} {hello['bytecode']}", bytearray())
        self.new = True

    def greet(self, start: "Header", second_line: bytes) -> "Header":
        reason = "sudo did not start without a terminal"
        try:
            self.shell.expect(b"\n")
            reason = "the interpreter cannot run the worker"
            # The command holds the task's environment, so it goes to the shell's input, where ps does not show it.
            # The shell reads ahead, so Python says when the input is its own.
            command = f"exec 3<&0; echo 'print(flush=True);{FIRST_LINE}' | {start['command']}; exit\n"
            self.wire.write(command.encode("utf-8", "surrogateescape"))
            self.shell.expect(b"\n")
            self.wire.write(second_line)
            self.shell.expect(GREETING)
            if not start["become"]:
                return self.introduce({"interpreter": start["interpreter"], "become": False})
            with Inlet() as inlet:
                settings = {
                    "interpreter": start["interpreter"],
                    "become": True,
                    "socket": inlet.path,
                    "token": inlet.token,
                }
                hello = self.introduce(settings)
                self.shell.write_to(inlet.accept())
                return hello
        except EOFError:
            raise Declined(reason) from None

    def introduce(self, settings: "Header") -> "Header":
        self.wire.send(settings)
        hello = self.wire.header()
        if "declined" in hello:
            raise Declined(hello["declined"])
        return hello

    def run(self, step: "Header", params: bytes, payload: bytes, controller: int) -> "Frame":
        try:
            self.wire.send(step, params)
            self.wire.send({}, b"" if step["payload"] in self.payloads else payload)
            self.wire.send({}, bytes(self.compiled) if self.new else b"")
            answer = self.wire.header()
            self.compiled += self.wire.body()
        except EOFError:
            answer = {"stale": True}
        self.new = False
        self.payloads.add(step["payload"])
        if "started" not in answer:
            return answer, b""
        # The end of the input is no reason to stop: under plain ssh a command outlives its task's timeout too.
        # Output that nobody can read any more is a lost connection.
        events = poll()
        events.register(self.wire.incoming, POLLIN)
        events.register(controller, 0)
        if controller in dict(events.poll()):
            raise EOFError
        try:
            return self.wire.header(), self.wire.body()
        except EOFError:
            return {"lost": True}, b""


class Servers:
    """The running servers, by how they were started, the last used last."""

    def __init__(self, second_line: bytes, controller: int) -> None:
        self.second_line = second_line
        self.controller = controller
        self.running: dict[str, Server] = {}
        self.refusals: dict[str, tuple[float, Declined]] = {}
        # What servers have compiled, which makes the next one quick to start.
        self.compiled: dict[str, bytearray] = {}

    def run(self, step: "Header", params: bytes, payload: bytes) -> "Frame":
        start = step.pop("start")
        key = repr(sorted(start.items()))
        self.end_other_users(keep=key)
        for _ in range(2):
            server = self.current(key, start, step)
            answer, body = server.run(step, params, payload, self.controller)
            if "stale" in answer or "lost" in answer:
                self.end(key)
            if "declined" in answer:
                raise Declined(answer["declined"])
            if "stale" not in answer:
                return answer, body
        raise Declined("the host's settings keep changing")

    def current(self, key: str, start: "Header", step: "Header") -> Server:
        """Returns a server that has what sudo gives now, and tells the step about sudo's terminal."""
        if key in self.refusals and time.monotonic() < self.refusals[key][0]:
            raise self.refusals[key][1]
        try:
            sudo, step["sudo_terminal"] = describe_sudo(start, step["tty"]) if start["become"] else (b"", False)
        except Declined:
            self.end(key)
            raise
        if key in self.running and self.running[key].sudo == sudo:
            self.running[key] = self.running.pop(key)
            return self.running[key]
        self.end(key)
        if len(self.running) >= MAX_SERVERS:
            self.end(next(iter(self.running)))
        try:
            self.running[key] = Server(start, sudo, self.second_line, self.compiled)
        except Declined as refusal:
            self.refusals[key] = (time.monotonic() + RETRY_AFTER, refusal)
            raise
        return self.running[key]

    def end(self, key: str) -> None:
        if key in self.running:
            self.running.pop(key).shell.end()

    def of_other_users(self) -> "list[str]":
        """The servers of users who are neither root nor the login user."""
        return [key for key, server in self.running.items() if server.other_user]

    def end_other_users(self, keep: str = "") -> None:
        """usermod and userdel refuse a user who has a process."""
        for key in self.of_other_users():
            if key != keep:
                self.end(key)
