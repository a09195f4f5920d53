"""Lets one process run a task for several hosts. Each host has a thread, and only one of them runs at a time.

A thread gives up its turn only inside `waiting`, so code that was written for a process of its own needs no locks.
Before anything that is not known to be safe beside other hosts, `leave` moves the thread to a process of its own.
In any other process both do nothing.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import select
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

Action = Callable[[], None]

# What a process's first thread usually has. Other threads may get far less, as with musl.
_STACK_SIZE = 8 << 20
_PROMPT_REPLY_MS = 3


class Job(NamedTuple):
    work: Action
    # From `save`. It is called at the start of each of the job's turns.
    restore: Action
    # It is called in the shared process, wherever the work has ended.
    ended: Action


class _Thread(threading.local):
    job: Job | None = None


_thread = _Thread()
_turn = threading.Lock()
_ended = threading.Semaphore(0)
_savers: list[Callable[[], Action]] = []


def keep_for_each_host(saver: Callable[[], Action]) -> None:
    """Register globals that the main process sets for its next fork. saver returns a function that sets them again."""
    _savers.append(saver)


def save() -> Action:
    restorers = [saver() for saver in _savers]

    def restore() -> None:
        for restorer in restorers:
            restorer()

    return restore


def run(jobs: Sequence[Job]) -> NoReturn:
    """Run the jobs, and end the process. Its status is 1, at once, if a job raises or its own process fails."""
    threading.stack_size(_STACK_SIZE)
    for job in jobs:
        _turn.acquire()  # Here, so that the jobs start in order.
        threading.Thread(target=_work, args=(job,)).start()
    for _ in jobs:
        _ended.acquire()
    os._exit(0)


def _work(job: Job) -> None:
    _thread.job = job
    try:
        job.restore()
        job.work()
    except BaseException:
        os._exit(1)
    if _thread.job is None:
        _exit_as_a_fork_does()
    _turn.release()
    _end(job)


def _end(job: Job) -> None:
    job.ended()
    _ended.release()


@contextlib.contextmanager
def waiting() -> Iterator[None]:
    """Let the other hosts run meanwhile. The code inside may use its own sockets, and nothing that they share."""
    job = _thread.job
    if job is None:
        yield
        return
    _turn.release()
    try:
        yield
    finally:
        _turn.acquire()
        job.restore()


def await_reply(connection: socket.socket) -> None:
    """Keep the turn for a reply that comes at once, so that this host gets to work before the next one is prepared."""
    events = select.poll()
    events.register(connection, select.POLLIN)
    if _thread.job and not events.poll(_PROMPT_REPLY_MS):
        with waiting():
            events.poll()


def leave() -> None:
    """Return in a process that works for this host alone."""
    job = _thread.job
    if job is None:
        return
    try:
        child = os.fork()
    except OSError:
        os._exit(1)  # A template could hide the exception.
    if child == 0:
        _thread.job = None
        atexit._clear()
        return
    _turn.release()
    if os.waitpid(child, 0)[1] != 0:
        os._exit(1)
    _end(job)
    # The child has done the rest. To unwind here would run its `finally` blocks a second time.
    threading.Event().wait()


def _exit_as_a_fork_does() -> NoReturn:
    """A plugin may have started a thread, or registered something to clean up."""
    threads: Any = threading
    threads._shutdown()
    atexit._run_exitfuncs()
    os._exit(0)
