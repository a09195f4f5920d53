"""Does once, in Ansible's main process, what each of its forks would otherwise do for itself."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
from typing import Any

from ansible import constants
from ansible.executor.process.worker import WorkerProcess
from ansible.plugins import loader
from jinja2 import Environment

_MODULES = [
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
]


def install() -> None:
    # Looking for results every millisecond takes a tenth of a core from the forks that make them.
    if constants.config.get_config_value_and_origin("DEFAULT_INTERNAL_POLL_INTERVAL")[1] == "default":
        constants.DEFAULT_INTERNAL_POLL_INTERVAL = 0.004
    start, run = WorkerProcess.start, WorkerProcess.run

    def start_warm(worker: Any) -> None:
        # Not sooner: the playbook and its roles bring plugins that take the place of Ansible's.
        _warm_up()
        start(worker)

    def run_frozen(worker: Any) -> Any:
        # A collection that visits inherited objects makes the kernel copy every page that holds one.
        gc.freeze()
        gc.set_threshold(50_000)
        return run(worker)

    WorkerProcess.start, WorkerProcess.run = start_warm, run_frozen


@functools.cache
def _warm_up() -> None:
    # A plugin that does not load is for the task that needs it to report.
    with contextlib.suppress(Exception):
        _load_plugins()
    gc.freeze()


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
