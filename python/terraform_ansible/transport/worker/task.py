"""Runs one module in a fork, in the surroundings that sshd and sudo would give it."""

import fcntl
import os
import select
import signal
import sys
import termios
import time
from typing import TYPE_CHECKING

from .script import interpret
from .wire import CHUNK, finished

if TYPE_CHECKING:
    from collections.abc import Callable

    from .wire import Frame

# Seconds for `nohup daemon &` to get as far as ignoring the hang-up. A new Python's slow exit gives it that.
DETACH_TIME = 0.1


class Task:
    """The descriptors are made first, so that a host which has none to spare declines before anything runs."""

    def __init__(self, tty: bool, become: bool, sudo_terminal: bool) -> None:
        self.tty = tty
        self.become = become
        # Whether the terminal is one that sudo would have made (use_pty), and not sshd's.
        self.sudo_terminal = sudo_terminal
        if tty:
            master, slave = os.openpty()
            self.outputs, self.streams = [master], [slave] * 3
        else:
            stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
            os.close(stdin[1])
            self.outputs, self.streams = [stdout[0], stderr[0]], [stdin[0], stdout[1], stderr[1]]
        # Closes when the session's leader ends; the terminal may stay open in a daemon.
        self.ended, self.alive = os.pipe()

    def run(self, body: "Callable[[], None]", dispatcher: int, private: "list[int]") -> "Frame":
        """Takes a descriptor that is readable once the dispatcher has gone, and those that the module must not get."""
        leader = os.fork()
        if leader == 0:
            try:
                close([*self.outputs, self.ended, *private])
                os._exit(self.lead(body))
            finally:
                os._exit(1)
        close([*self.streams, self.alive])
        try:
            stdout, stderr = self.collect(dispatcher)
        finally:
            # If the dispatcher has gone, this hangs up on the module, as a lost ssh connection does.
            close([*self.outputs, self.ended])
        return finished(exit_status(leader), stdout, stderr)

    def collect(self, dispatcher: int) -> "list[bytes]":
        chunks: dict[int, list[bytes]] = {fd: [] for fd in self.outputs}
        waiting = [*self.outputs, self.ended]
        while waiting:
            draining = self.tty and self.ended not in waiting
            ready = select.select([*waiting, dispatcher], [], [], 0 if draining else None)[0]
            if dispatcher in ready:
                raise EOFError
            if not ready:
                break
            for fd in ready:
                try:
                    chunk = os.read(fd, CHUNK)
                except OSError:  # How a terminal says that nobody has it open.
                    chunk = b""
                if chunk:
                    chunks[fd].append(chunk)
                else:
                    waiting.remove(fd)
        return [*(b"".join(chunks[fd]) for fd in self.outputs), b""][:2]

    def lead(self, body: "Callable[[], None]") -> int:
        """Stands in for the login shell: it owns the terminal, and its end hangs up on what the module left."""
        os.setsid()
        for target, fd in enumerate(self.streams):
            os.dup2(fd, target)
        close(self.streams)
        if self.tty:
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        module = os.fork()
        if module == 0:
            os.close(self.alive)
            if self.tty:
                self.take_terminal()
            return interpret(body)
        status = exit_status(module)
        if self.sudo_terminal:
            # As sudo does. The hang-up only goes to the terminal's foreground group.
            move_to_foreground()
        elif self.tty:
            try:
                os.killpg(module, 0)
                time.sleep(DETACH_TIME)
            except OSError:
                pass  # The module left nothing behind.
        return status

    def take_terminal(self) -> None:
        os.setpgid(0, 0)
        move_to_foreground()
        if not self.become:
            os.environ["SSH_TTY"] = os.ttyname(0)
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(line_buffering=True)


def move_to_foreground() -> None:
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(0, os.getpgrp())
    signal.signal(signal.SIGTTOU, signal.SIG_DFL)


def close(fds: "list[int]") -> None:
    for fd in set(fds):
        os.close(fd)


def exit_status(pid: int) -> int:
    status = os.waitpid(pid, 0)[1]
    if not os.WIFSIGNALED(status):
        return os.WEXITSTATUS(status)
    # As a shell does. "Killed" is often the only sign that a host ran out of memory.
    if hasattr(signal, "strsignal"):
        print(signal.strsignal(os.WTERMSIG(status)), file=sys.stderr, flush=True)
    return 128 + os.WTERMSIG(status)
