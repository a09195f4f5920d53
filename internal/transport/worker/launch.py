"""The agent's children: shell commands, and the servers that run modules."""

import os
import select
import subprocess
import time

from .wire import Declined, Wire, finished

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .wire import Frame, Header

# Holds `export -p` from just before this Python started: Python and its wrappers add variables of their own.
LOGIN_ENV = "TERRAFORM_ANSIBLE_ENV"
MAX_SERVERS = 4
RETRY_AFTER = 30


def spawn(argv: "list[str]", term: str = "") -> "Any":
    """Starts a program with the environment that sshd and the login shell would give it."""
    # Exported shell functions have names that `export -p` leaves out.
    env = {name: value for name, value in os.environ.items() if name == LOGIN_ENV or not name.isidentifier()}
    restore = f'command eval "${LOGIN_ENV}" 2>/dev/null; unset {LOGIN_ENV}; '
    script = restore + '[ -z "$1" ] || export TERM="$1"; shift; exec "$@"'
    pipe = subprocess.PIPE
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", term, *argv], env=env, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0
    )


def shell(command: bytes, stdin: bytes) -> "Frame":
    process = spawn(["/bin/sh", "-c", os.fsdecode(command)])
    stdout, stderr = process.communicate(stdin)
    return finished(process.returncode, stdout, stderr)


class Server:
    """The agent's end of a server."""

    def __init__(self, start: "Header", bootstrap: bytes) -> None:
        # The command holds the task's environment, so it goes to the shell's input, where ps does not show it.
        self.process = spawn([*start["become"], start["shell"], "-c", 'echo; exec "$0"', start["shell"]], start["term"])
        self.wire = Wire(self.process.stdout.fileno(), self.process.stdin.fileno())
        self.payloads: set[str] = set()
        self.deadline = time.monotonic() + start["timeout"]
        reason = "sudo did not start without a terminal"
        try:
            self.await_line(start["prompt"].encode(), start["password"])
            reason = "the interpreter cannot run the worker"
            self.wire.write(start["command"].encode("utf-8", "surrogateescape") + b"; exit\n")
            # The shell reads ahead, so Python's input waits until Python runs.
            self.await_line()
            self.wire.write(bootstrap)
            self.await_line()
            self.wire.send({"interpreter": start["interpreter"], "become": bool(start["become"])})
            hello = self.wire.header()
        except EOFError:
            self.end()
            raise Declined(reason) from None
        if "declined" in hello:
            self.end()
            raise Declined(hello["declined"])
        self.guest = hello["uid"] not in (0, os.getuid())

    def await_line(self, prompt: bytes = b"", password: str = "") -> None:
        """Waits for an empty line, answering sudo's prompt once."""
        sources, said = [self.process.stdout, self.process.stderr], b""
        while True:
            ready = select.select(sources, [], [], max(0, self.deadline - time.monotonic()))[0]
            if self.process.stdout in ready and os.read(self.wire.incoming, 4096) == b"\n":
                return
            if ready != [self.process.stderr]:
                raise EOFError
            chunk = self.process.stderr.read(4096)
            said += chunk
            if not chunk:
                sources.pop()
            elif prompt and prompt in said:
                if not password:
                    self.end()
                    raise Declined("wrong password")
                self.wire.write(password.encode("utf-8", "surrogateescape") + b"\n")
                said, password = b"", ""

    def run(self, step: "Header", params: bytes, payload: bytes, controller: int) -> "Frame":
        try:
            self.wire.send(step, params)
            self.wire.send({}, b"" if step["payload"] in self.payloads else payload)
            answer = self.wire.header()
        except EOFError:
            answer = {"stale": True}
        self.payloads.add(step["payload"])
        if "started" not in answer:
            return answer, b""
        # The controller says nothing during a module, so anything from it means that it has gone.
        if self.wire.incoming not in select.select([self.wire.incoming, controller], [], [])[0]:
            raise EOFError
        try:
            return self.wire.header(), self.wire.body()
        except EOFError:
            return {"lost": True}, b""

    def end(self) -> None:
        for stream in (self.process.stdin, self.process.stdout, self.process.stderr):
            stream.close()
        try:
            self.process.wait(1)
        except subprocess.TimeoutExpired:
            pass  # It has no more input, so it ends when whatever holds it up lets go.


class Servers:
    """The running servers, by how they were started, the last used last."""

    def __init__(self, bootstrap: bytes, controller: int) -> None:
        self.bootstrap = bootstrap
        self.controller = controller
        self.running: dict[str, Server] = {}
        self.refusals: dict[str, Any] = {}

    def run(self, step: "Header", params: bytes, payload: bytes) -> "Frame":
        start = step.pop("start")
        key = repr(sorted(start.items()))
        server = self.running.pop(key, None)
        self.dismiss_guests()
        for _ in range(2):
            server = server or self.start(key, start)
            answer, body = server.run(step, params, payload, self.controller)
            if "stale" in answer or "lost" in answer:
                server.end()
                server = None
            else:
                self.running[key] = server
            if "declined" in answer:
                raise Declined(answer["declined"])
            if "stale" not in answer:
                return answer, body
        raise Declined("the host's settings keep changing")

    def start(self, key: str, start: "Header") -> Server:
        until, reason = self.refusals.get(key, (0, ""))
        if time.monotonic() < until:
            raise Declined(reason)
        if len(self.running) >= MAX_SERVERS:
            self.running.pop(next(iter(self.running))).end()
        try:
            return Server(start, self.bootstrap)
        except Declined as refusal:
            self.refusals[key] = (time.monotonic() + RETRY_AFTER, str(refusal))
            raise

    def guests(self) -> "list[str]":
        return [key for key, server in self.running.items() if server.guest]

    def dismiss_guests(self) -> None:
        """Ends the servers of unprivileged users: usermod and userdel refuse a user who has a process."""
        for key in self.guests():
            self.running.pop(key).end()
