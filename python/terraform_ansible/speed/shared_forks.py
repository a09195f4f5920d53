"""Runs a task for several hosts in one fork. Most of a fork's cost is the same however many hosts it serves.

The fork still ends with its task, so nothing carries over to the next one. Its hosts are kept apart as shared_fork.py
says, and sharing_rules.py says what may share.
"""

from __future__ import annotations

import contextvars
import copy
import functools
import inspect
import math
import mmap
import os
import time
from collections.abc import Callable
from typing import Any, NoReturn

from ansible._internal._task import TaskContext
from ansible.executor.process import worker
from ansible.playbook.loop_control import LoopControl
from ansible.plugins import strategy as strategies

from .. import shared_fork
from ..internals import around, module_with
from . import sharing_rules

# With fewer hosts for each fork, it is faster to leave one core to the main process.
_FEWEST_HOSTS = 8
# Seconds for which a host that has got one of Ansible's slots waits for others, when no more slots are free.
_LONGEST_WAIT = 0.05


class Slot:
    """Takes the place of one host's WorkerProcess in Ansible's list, so `forks` still limits the hosts at work."""

    def __init__(self, gathering: Gathering, host_worker: Any) -> None:
        self.gathering = gathering
        # It is never started. A thread of the shared fork runs it.
        self.worker = host_worker
        self.worker_queue = host_worker.worker_queue
        self.fork: Any = None
        self.has_ended: Callable[[], object] = bool

    def start(self) -> None:
        self.saved, self.context = shared_fork.save(), contextvars.copy_context()
        self.gathering.add(self)

    def work(self) -> None:
        for name in ("_host", "_task", "_play_context"):
            setattr(self.worker, name, _copy(getattr(self.worker, name)))
        self.context.run(self._run_task)

    def _run_task(self) -> None:
        """WorkerProcess.run would also detach the process and set signal handlers, as the fork has already done."""
        task, variables, host = self.worker._task, self.worker._task_vars, self.worker._host
        takes_host = hasattr(TaskContext, "create")
        with (
            TaskContext.create(task=task, task_vars=variables, host_name=host.name) if takes_host else TaskContext(task)
        ):
            self.worker._run()

    def restore(self) -> None:
        worker.current_worker = self.worker
        self.saved()

    def is_alive(self) -> bool:
        return not self.fork or (not self.has_ended() and bool(self.fork.is_alive()))

    @property
    def pid(self) -> int | None:
        return self.fork.pid if self.fork else None

    @property
    def exitcode(self) -> int | None:
        return self.fork.exitcode if self.fork and not self.has_ended() else None

    def terminate(self) -> None:
        if self.fork:
            self.fork.terminate()

    def close(self) -> None:
        """Other slots may still use the fork. Its descriptors close when the last of them is dropped."""


class Gathering:
    """The slots that wait for a fork."""

    def __init__(self) -> None:
        self.slots: list[Slot] = []
        self.since = 0.0
        # How many hosts a fork takes. It is 1 outside a strategy that allows more.
        self.size = 1

    def add(self, slot: Slot) -> None:
        if not self.slots:
            self.since = time.monotonic()
        self.slots.append(slot)
        if len(self.slots) >= self.size:
            self.start()

    def start_if_late(self) -> None:
        if time.monotonic() - self.since > _LONGEST_WAIT:
            self.start()

    def start(self) -> None:
        slots, self.slots = self.slots, []
        if not slots:
            return
        # A byte for each host, in memory that the fork shares.
        ended = mmap.mmap(-1, len(slots))
        fork = copy.copy(slots[0].worker)
        fork._run = functools.partial(_run, slots, ended)
        fork.start()
        del fork._run  # It refers to the slots, which would then keep the fork's descriptors open.
        for index, slot in enumerate(slots):
            slot.fork, slot.has_ended = fork, functools.partial(ended.__getitem__, index)


def hosts_for_each_fork(hosts: int, cores: int) -> int:
    """Spreads the hosts that can be at work evenly over the cores, since a fork uses only one."""
    return math.ceil(hosts / (cores if hosts >= cores * _FEWEST_HOSTS else max(1, cores - 1)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def install() -> None:
    if strategies.WorkerProcess is not worker.WorkerProcess or strategies.time is not time:
        raise LookupError("strategies start their forks in another way")
    sharing_rules.install()
    gathering = Gathering()

    @around(strategies.StrategyBase, "_wait_on_pending_results", required=False)
    def _wait(wait: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        gathering.start()
        return wait(*args, **kwargs)

    @around(strategies.StrategyBase, "_queue_task", required=False)
    def _queue_task(queue_task: Callable[..., None], strategy: Any, *args: Any, **kwargs: Any) -> None:
        # Only this strategy is known to queue one task for all hosts, and then to wait.
        is_linear = inspect.getfile(type(strategy).run) == os.path.join(
            os.path.dirname(strategies.__file__), "linear.py"
        )
        gathering.size = hosts_for_each_fork(len(strategy._workers), _cores()) if is_linear else 1
        queue_task(strategy, *args, **kwargs)

    def new_worker(**arguments: Any) -> Any:
        host_worker = worker.WorkerProcess(**arguments)
        shares = gathering.size > 1 and sharing_rules.may_share(arguments["task"], arguments["task_vars"])
        return Slot(gathering, host_worker) if shares else host_worker

    def wait_for_a_slot(seconds: float) -> None:
        gathering.start_if_late()
        time.sleep(seconds)

    strategies.time = module_with(time, sleep=wait_for_a_slot)
    strategies.WorkerProcess = new_worker


def _run(slots: list[Slot], ended: mmap.mmap) -> NoReturn:
    """In the fork, which Ansible has just detached and given its signal handlers."""
    worker.display._lock.release()  # Ansible holds it as it forks.
    jobs = [
        shared_fork.Job(slot.work, slot.restore, functools.partial(ended.__setitem__, index, 1))
        for index, slot in enumerate(slots)
    ]
    shared_fork.run(jobs)


def _copy(original: Any) -> Any:
    """A fork writes its host's values into the task, and into the blocks and includes around it."""
    duplicate = object.__new__(type(original))
    fields = vars(duplicate)
    for name, value in vars(original).items():
        fields[name] = copy.copy(value) if isinstance(value, (dict, list, LoopControl)) else value
    if fields.get("_parent") is not None:
        fields["_parent"] = _copy(fields["_parent"])
    return duplicate
