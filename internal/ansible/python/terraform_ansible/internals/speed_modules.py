"""Builds the zips of Ansible's own modules ahead of their tasks, in a process that uses the cores' idle time.

Otherwise every host waits while the first task that uses a module builds its zip. A zip from here is used only if no
module_utils of the user's could have changed it. It needs ansible-core 2.19.
"""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Callable, Iterable
from typing import Any

from ansible import constants
from ansible.executor import module_common
from ansible.executor.play_iterator import PlayIterator
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import module_utils_loader
from ansible.utils.display import Display
from ansible.utils.multiprocessing import context as processes

from .. import describe, observer
from . import INSTALLATION, around, module_with

# Ansible's name for the directory of finished zips, in its temporary directory.
_CACHE = "ansiballz_cache"
# What an action runs, where that is not just the module of its name.
_MODULES_OF = {
    "copy": ("stat", "file", "copy"),
    "fetch": ("stat", "slurp"),
    "gather_facts": ("setup",),
    "shell": ("command",),
    "template": ("stat", "file", "copy"),
    "unarchive": ("stat", "unarchive"),
}
# At a lower priority still, a busy machine would take long to let the process end.
_NICENESS = 10


def install(directory: str) -> None:
    if Display().verbosity >= 5:
        return  # Ansible then lists the files of each zip under its task.
    ahead, lock = os.path.join(directory, "zips"), module_common._locking.named_mutex
    seen: set[str] = set()

    def lock_for_building(path: str) -> Any:
        """Ansible takes this lock when it lacks a zip, and then looks for the zip again."""
        wanted = path.removesuffix(".lock")
        if not _user_has_module_utils():
            with contextlib.suppress(OSError):
                os.link(os.path.join(ahead, _CACHE, os.path.basename(wanted)), wanted)
        return lock(path)

    @around(PlayIterator, "__init__", required=False)
    def _start_play(init: Callable[..., None], iterator: Any, *args: Any, **kwargs: Any) -> None:
        init(iterator, *args, **kwargs)
        names = [name for name in module_names(_actions(iterator)) if name not in seen]
        seen.update(names)
        if names:
            with contextlib.suppress(OSError):
                processes.Process(target=build, args=(names, ahead), daemon=True).start()

    module_common._locking = module_with(module_common._locking, named_mutex=lock_for_building)


def _actions(iterator: Any) -> list[str]:
    """Every play has tasks at its start that Ansible may leave out: those without a place in a file."""
    setting = iterator._play.gather_facts
    gathers = constants.DEFAULT_GATHERING != "explicit" if setting is None else boolean(setting, strict=False)
    return ["gather_facts"] * gathers + [task.action for task in iterator.all_tasks if task._origin]


def module_names(actions: Iterable[str]) -> list[str]:
    """Which of Ansible's own modules the actions may run, in that order. A wrong guess only wastes idle time."""
    short = map(describe.short_action, actions)
    return list(dict.fromkeys(name for action in short if action.isidentifier() for name in _MODULES_OF.get(action, [action])))


def _user_has_module_utils() -> bool:
    return any(os.path.isdir(path) and not path.startswith(INSTALLATION) for path in module_utils_loader._get_paths(False))


def build(names: list[str], ahead: str) -> None:
    """In a process of its own, which Python ends when the main one does."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    in_use, constants.DEFAULT_LOCAL_TMP = os.path.join(constants.DEFAULT_LOCAL_TMP, _CACHE), ahead
    compression = constants.DEFAULT_MODULE_COMPRESSION
    with observer.quiet():
        if _user_has_module_utils():
            return
        for index, name in enumerate(names):
            if index == 1:  # The first is needed as soon as a host is connected.
                os.nice(_NICENESS)
            if os.path.exists(os.path.join(in_use, f"ansible.modules.{name}-{compression}-none.lock")):
                continue  # A task has got there first.
            # Once the zip is saved, this fails for lack of a host. Any other error is for the module's task to report.
            with contextlib.suppress(Exception):
                module_common.modify_module(
                    module_name=name, module_path=f"{INSTALLATION}modules/{name}.py", module_compression=compression,
                    module_args={}, templar=None, task_vars={},
                )  # fmt: skip
