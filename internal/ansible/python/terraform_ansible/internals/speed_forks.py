"""Makes Ansible's fork for each task on each host cheaper, in the fork and in the main process."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import functools
import gc
import importlib
import platform
import threading
import time
from collections.abc import Callable
from typing import Any

from ansible import constants
from ansible.executor.process import worker
from ansible.plugins import loader, strategy
from jinja2 import Environment

from . import around, module_with
from .speed_store import Store

_POLL_INTERVAL = 0.004
# Seconds between two looks for a fork that has died without a result.
_DEAD_FORK_INTERVAL = 0.05
# From malloc.h: M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD.
_MALLOC_SETTINGS = {-8: 1, -3: 2 << 20, -1: 16 << 20}
_MODULES = [
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
]


def poll_less() -> None:
    """The main process looks for results every millisecond, and for a free fork ten times as often.

    With more hosts than forks, that takes up to a whole core from the forks that it is waiting for. Here a result wakes it.
    """
    if constants.config.get_config_value_and_origin("DEFAULT_INTERNAL_POLL_INTERVAL")[1] != "default":
        return
    if strategy.time is not time:
        raise LookupError("strategies wait in another way")
    arrived = threading.Event()

    class Results(collections.deque[Any]):
        def append(self, result: Any) -> None:
            super().append(result)
            arrived.set()

    @around(strategy.StrategyBase, "__init__", required=False)
    def _init(init: Callable[..., None], base: Any, *args: Any, **kwargs: Any) -> None:
        init(base, *args, **kwargs)
        base._results = Results(base._results)

    def sleep(seconds: float) -> None:
        if seconds == _POLL_INTERVAL:
            arrived.wait(_DEAD_FORK_INTERVAL)
            arrived.clear()
        else:
            time.sleep(max(seconds, _POLL_INTERVAL))

    constants.DEFAULT_INTERNAL_POLL_INTERVAL = _POLL_INTERVAL
    strategy.time = module_with(time, sleep=sleep)


def reuse_memory() -> None:
    """Ansible makes a dozen copies of each module's script. By default, glibc asks the kernel for new pages for most."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)


def reuse_queues() -> None:
    """Each fork gets a new queue, with a pipe and three semaphores, for the answer to a prompt that it may never make."""
    set_up, context = worker.WorkerQueue.__init__, worker.multiprocessing_context
    queues: dict[int, Any] = {}

    @around(worker.WorkerProcess, "__init__", required=False)
    def _init(init: Callable[..., None], fork: Any, **arguments: Any) -> None:
        init(fork, **arguments)
        # The fork that had this number before has ended. A queue has a thread once something was put in it.
        if fork.worker_id not in queues or queues[fork.worker_id]._thread:
            set_up(fork.worker_queue, ctx=context)
            queues[fork.worker_id] = fork.worker_queue
        fork.worker_queue = queues[fork.worker_id]

    worker.WorkerQueue.__init__ = lambda queue, ctx: None


def prepare(store: Store) -> None:
    """Does once, in the main process, what each fork would otherwise do for itself."""
    gc.set_threshold(50_000)

    @around(worker.WorkerProcess, "start", required=False)
    def _start(start: Callable[..., None], fork: Any) -> None:
        # Not sooner: the playbook and its roles bring plugins that take the place of Ansible's.
        _warm_up()
        store.read()
        start(fork)

    @around(worker.WorkerProcess, "run", required=False)
    def _run(run: Callable[..., Any], fork: Any) -> Any:
        # A collection that visits inherited objects makes the kernel copy every page that holds one.
        gc.freeze()
        return run(fork)


@functools.cache
def _warm_up() -> None:
    # A plugin that does not load is for the task that needs it to report.
    with contextlib.suppress(Exception):
        _load_plugins()


def _load_plugins() -> None:
    for name in _MODULES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    for plugins, name in [
        (loader.action_loader, "ansible.legacy.normal"),
        (loader.connection_loader, "ssh"),
        (loader.shell_loader, "sh"),
        (loader.become_loader, "sudo"),
    ]:
        plugins.get(name, class_only=True)
    loader.module_loader.find_plugin("ansible.legacy.ping")
    loader.filter_loader.get("ansible.builtin.default")
    loader.test_loader.get("ansible.builtin.defined")
    # Compiles the lexer's regular expressions, with the setting that Ansible uses.
    Environment(trim_blocks=True).parse("{{ warm }}")
