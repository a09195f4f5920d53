"""Does once, in the main process, what each of Ansible's forks would otherwise do for itself.

It imports only Ansible's own code, and none that looks for an optional library: a task may still install that.
Filters and tests are left out for both reasons. To load one, Ansible imports all of them, the user's too.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
from collections.abc import Callable
from typing import Any

from ansible.executor.process import worker
from ansible.plugins import loader
from jinja2 import Environment

from ..internals import INSTALLATION, around

_MODULES = [
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
]
_PLUGINS = [
    (loader.action_loader, "ansible.legacy.normal"),
    (loader.connection_loader, "ssh"),
    (loader.shell_loader, "sh"),
    (loader.become_loader, "sudo"),
]


def install() -> None:
    # A garbage collection that visits inherited objects makes the kernel copy every page that holds one.
    os.register_at_fork(after_in_child=gc.freeze)
    # What exists now lasts to the end, and none of it is a plugin's.
    gc.freeze()
    gc.set_threshold(50_000)

    @around(worker.WorkerProcess, "start", required=False)
    def _start(start: Callable[..., None], fork: Any) -> None:
        # Not sooner: the playbook and its roles bring plugins that take the place of Ansible's.
        _warm_up()
        start(fork)


@functools.cache
def _warm_up() -> None:
    # A plugin that does not load is for the task that needs it to report.
    with contextlib.suppress(Exception):
        for plugins, name in _PLUGINS:
            if plugins.find_plugin(name).startswith(INSTALLATION):
                plugins.get(name, class_only=True)
        loader.module_loader.find_plugin("ansible.legacy.ping")
        # Compiles the lexer's regular expressions, with the setting that Ansible uses.
        Environment(trim_blocks=True).parse("{{ warm }}")
        for name in _MODULES:
            importlib.import_module(name)
