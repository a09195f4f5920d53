"""Runs one module in a fork, in the surroundings that sshd and a new Python would give it."""

import atexit
import fcntl
import gc
import importlib
import os
import runpy
import select
import signal
import sys
import termios
import time
import weakref
from typing import TYPE_CHECKING, Any

from .wire import CHUNK, Wire, finished

if TYPE_CHECKING:
    from collections.abc import Callable

    from .wire import Frame, Header

# Seconds for `nohup daemon &` to get as far as ignoring the hang-up. A new Python's slow exit gives it that.
DETACH_TIME = 0.1


class Task:
    """The descriptors are made first, so that a host which has none to spare declines before anything runs."""

    def __init__(self, tty: bool, become: bool) -> None:
        self.tty = tty
        self.become = become
        if tty:
            master, slave = os.openpty()
            self.outputs, self.streams = [master], [slave] * 3
        else:
            stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
            os.close(stdin[1])
            self.outputs, self.streams = [stdout[0], stderr[0]], [stdin[0], stdout[1], stderr[1]]
        # Closes when the session's leader ends; the terminal may stay open in a daemon.
        self.ended, self.alive = os.pipe()

    def run(self, body: "Callable[[], None]", agent: Wire) -> "Frame":
        leader = os.fork()
        if leader == 0:
            try:
                close([*self.outputs, self.ended, agent.incoming, agent.outgoing])
                os._exit(self.lead(body))
            finally:
                os._exit(1)
        close([*self.streams, self.alive])
        try:
            stdout, stderr = self.collect(agent.incoming)
        finally:
            # If the agent has gone, this hangs up on the module, as a lost ssh connection does.
            close([*self.outputs, self.ended])
        return finished(exit_status(leader), stdout, stderr)

    def collect(self, agent: int) -> "list[bytes]":
        chunks: dict[int, list[bytes]] = {fd: [] for fd in self.outputs}
        waiting = [*self.outputs, self.ended]
        while waiting:
            draining = self.tty and self.ended not in waiting
            ready = select.select([*waiting, agent], [], [], 0 if draining else None)[0]
            if agent in ready:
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
        if self.tty:
            try:
                os.killpg(module, 0)
                time.sleep(DETACH_TIME)
            except OSError:
                pass  # The module left nothing behind.
        return status

    def take_terminal(self) -> None:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.tcsetpgrp(0, os.getpid())
        signal.signal(signal.SIGTTOU, signal.SIG_DFL)
        if not self.become:
            os.environ["SSH_TTY"] = os.ttyname(0)
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(line_buffering=True)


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


def interpret(body: "Callable[[], None]") -> int:
    """Runs body as Python runs a script, then does the parts of Python's shutdown that a module can notice."""
    inherited = set(map(id, sys.modules.values()))
    status = 0
    try:
        body()
    except SystemExit as leaving:
        if isinstance(leaving.code, int):
            status = leaving.code & 0xFF
        elif leaving.code is not None:
            print(leaving.code, file=sys.stderr)
            status = 1
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        status = 1
    threading: Any = sys.modules.get("threading")
    if threading:
        threading._shutdown()
    atexit._run_exitfuncs()
    flush()
    # By identity: six gives modules such as os a second name.
    unload([name for name, module in list(sys.modules.items()) if id(module) not in inherited])
    flush()
    return status


def unload(names: "list[str]") -> None:
    """Frees what the module imported, in Python's order, which writes out the files that it never closed."""
    imported = [weakref.ref(sys.modules.pop(name)) for name in names if type(sys.modules[name]) is type(sys)]
    gc.collect()
    for reference in reversed(imported):
        survivor = reference()
        if survivor:
            vars(survivor).update({name: None for name in vars(survivor) if not name.startswith("__")})


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        try:
            if stream:
                stream.flush()
        except (OSError, ValueError):
            pass  # The module closed it.


def run_module(step: "Header", params: bytes, archive: str) -> None:
    """Does the job of the script that Ansible wraps around a module's zip."""
    sys.argv = [step["script"] or ""]
    # An earlier task may have renamed the host.
    vars(importlib.import_module("platform"))["_uname_cache"] = None
    if not hasattr(os, "register_at_fork"):
        importlib.import_module("random").seed()  # From 3.7 Python does it as it forks.
    if step["profile"]:
        loader = importlib.import_module("ansible.module_utils._internal._ansiballz._loader")
        loader.run_module(
            json_params=params, profile=step["profile"], module_fqn=step["name"], modlib_path=archive, extensions={}
        )
        return
    basic: Any = importlib.import_module("ansible.module_utils.basic")
    basic._ANSIBLE_ARGS = params
    runpy.run_module(step["name"], {"_module_fqn": step["name"], "_modlib_path": archive}, "__main__", alter_sys=True)
    print(step["no_exit"])
    sys.exit(1)
