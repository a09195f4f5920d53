"""Keeps the zips of Ansible's own modules for later runs, and builds missing ones ahead, in the cores' idle time.

Otherwise every host waits while the first task that uses a module builds its zip. A zip from here is used only if no
module_utils of the user's could have changed it.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import pathlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ansible import constants
from ansible.executor import module_common
from ansible.executor.play_iterator import PlayIterator
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import module_utils_loader
from ansible.release import __version__
from ansible.utils.display import Display
from ansible.utils.multiprocessing import context as processes

from .. import cache, describe, observer
from ..internals import INSTALLATION, around, module_with
from ..run import MANIFEST

# Ansible's name for the directory of finished zips, in its temporary directory.
_ZIPS = "ansiballz_cache"
# The last part names the extensions for debuggers and coverage, which are read from elsewhere.
_OWN_ZIP = re.compile(r"ansible\.modules\.\w+-\w+-none")
# The files that such a zip is made of.
_TREES = [INSTALLATION + "modules", INSTALLATION + "module_utils"]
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


def install() -> None:
    if Display().verbosity >= 5:
        return  # Ansible then lists the files of each zip under its task.
    lock, installation = module_common._locking.named_mutex, _describe_installation()
    seen: set[str] = set()

    @contextlib.contextmanager
    def lock_for_building(path: str) -> Iterator[None]:
        """Ansible takes this lock when it lacks a zip.

        It then looks for the zip again, and else builds and saves it.
        """
        saved = pathlib.Path(path.removesuffix(".lock"))
        key = (installation, saved.name)
        with lock(path):
            can_keep = bool(_OWN_ZIP.fullmatch(saved.name)) and not saved.exists() and not _user_has_module_utils()
            data = cache.get(key) if can_keep else None
            if data:
                # Other forks look for the zip without the lock.
                part = saved.with_name(saved.name + "-part")
                part.write_bytes(data)
                part.rename(saved)
            yield
            if can_keep and not data:
                cache.put(key, saved.read_bytes())

    @around(PlayIterator, "__init__", required=False)
    def _start_play(init: Callable[..., None], iterator: Any, *args: Any, **kwargs: Any) -> None:
        init(iterator, *args, **kwargs)
        actions = [action for action in dict.fromkeys(_actions(iterator)) if action not in seen]
        seen.update(actions)
        with observer.quiet(), contextlib.suppress(OSError):
            names = [name for name in module_names(actions) if not cache.has((installation, _zip_name(name)))]
            if names and not _user_has_module_utils():
                processes.Process(
                    target=build, args=(names, os.path.dirname(MANIFEST["broker_socket"])), daemon=True
                ).start()

    module_common._locking = module_with(module_common._locking, named_mutex=lock_for_building)


def _describe_installation() -> bytes:
    """Changes with any file that decides what is in a zip of Ansible's own."""
    files = [module_common.__file__]
    for tree in _TREES:
        for directory, more, names in os.walk(tree):
            more[:] = sorted(set(more) - {"__pycache__"})
            files += [f"{directory}/{name}" for name in sorted(names)]
    stamps = [(info.st_size, info.st_mtime_ns, info.st_ctime_ns) for info in map(os.stat, files)]
    return hashlib.blake2b(ascii((__version__, sys.version, files, stamps)).encode()).digest()


def _zip_name(module: str) -> str:
    return f"ansible.modules.{module}-{constants.DEFAULT_MODULE_COMPRESSION}-none"


def _actions(iterator: Any) -> list[str]:
    """Every play has tasks at its start that Ansible may leave out: those without a place in a file."""
    setting = iterator._play.gather_facts
    gathers = constants.DEFAULT_GATHERING != "explicit" if setting is None else boolean(setting, strict=False)
    return ["gather_facts"] * gathers + [task.action for task in iterator.all_tasks if task._origin]


def module_names(actions: Iterable[str]) -> list[str]:
    """Which of Ansible's own modules the actions may run, in that order. A wrong guess only wastes idle time."""
    short = map(describe.short_action, actions)
    names = dict.fromkeys(
        name for action in short if action.isidentifier() for name in _MODULES_OF.get(action, [action])
    )
    return list(filter(_has_code, names))


def _has_code(module: str) -> bool:
    """The file of a module such as debug has only documentation, and gives no zip."""
    file = pathlib.Path(INSTALLATION, "modules", module + ".py")
    return file.exists() and bool(module_common.NEW_STYLE_PYTHON_MODULE_RE.search(file.read_bytes()))


def _user_has_module_utils() -> bool:
    return any(
        os.path.isdir(path) and not path.startswith(INSTALLATION) for path in module_utils_loader._get_paths(False)
    )


def build(names: Sequence[str], directory: str) -> None:
    """Runs in a process of its own, which Python ends when the main one does. Ansible saves the zips in directory."""
    in_use, constants.DEFAULT_LOCAL_TMP = os.path.join(constants.DEFAULT_LOCAL_TMP, _ZIPS), directory
    with observer.quiet():
        for index, name in enumerate(names):
            if index == 1:  # The first is needed as soon as a host is connected.
                os.nice(_NICENESS)
            if os.path.exists(os.path.join(in_use, _zip_name(name) + ".lock")):
                continue  # A task has got there first.
            # Once the zip is saved, this fails for lack of a host. Any other error is for the module's task to report.
            with contextlib.suppress(Exception):
                module_common.modify_module(
                    module_name=name, module_path=f"{INSTALLATION}modules/{name}.py",
                    module_compression=constants.DEFAULT_MODULE_COMPRESSION, module_args={}, templar=None, task_vars={},
                )  # fmt: skip
