"""Notes which of the controller's files a run depends on.

An audit hook sees every file that this process and its forks open. Notes are lines of JSON, appended to
one file, which needs no lock and outlives a killed process.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from ansible import constants
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.role.definition import RoleDefinition

from .internals import around
from .run import MANIFEST

# A prefix such as /usr may hold the project, which is then no part of the installation.
_PREFIXES = [p for p in (sys.prefix, sys.base_prefix) if os.path.commonpath([p, os.getcwd()]) != p]
_PACKAGES = [os.path.dirname(sys.modules["ansible"].__path__[0]), os.path.dirname(os.__file__)]
_INSTALLED = tuple(
    resolve(root) + os.sep
    for root in (*_PREFIXES, *_PACKAGES, MANIFEST["run_dir"], "/proc", "/dev")
    for resolve in (os.path.abspath, os.path.realpath)
)
# Code that lists folders only to find other code, or to match a pattern that we note by itself.
_SEARCHERS = ("importlib", "/glob.py", "/shutil.py", "pkgutil", "plugins/loader.py", "collection_loader")
# Code whose files are the run's own products, even when it only reads them.
_PRODUCERS = ("/lookup/password.py", "/plugins/cache/")
_EVENTS = frozenset(("open", "os.rename", "glob.glob", "os.listdir", "os.scandir"))
_DATA_SEARCHES = ("path_dwim_relative", "path_dwim_relative_stack")

_noted: set[tuple[str, str]] = set()
_notes = -1


def install() -> None:
    global _notes
    _notes = os.open(MANIFEST["reads_file"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    sys.addaudithook(_audit)

    @around(RoleDefinition, "_load_role_path")
    def _note_role(find: Callable[..., Any], *args: Any) -> Any:
        name, path = find(*args)
        note("role", path)
        return name, path

    @around(DataLoader, "set_basedir")
    def _note_playbook_folder(set_basedir: Callable[..., None], loader: Any, folder: Any) -> None:
        set_basedir(loader, folder)
        if folder and sys._getframe(2).f_code.co_name == "_load_playbook_data":
            note("tree", os.path.join(folder, "group_vars"))
            note("tree", os.path.join(folder, "host_vars"))

    @around(os.path, "exists")
    def _note_search(exists: Callable[[Any], bool], path: Any) -> bool:
        """A file that appears earlier in Ansible's search path would replace the one that it found."""
        found = exists(path)
        if sys._getframe(2).f_code.co_name in _DATA_SEARCHES:
            if not found:
                note("missing", path)
            elif os.path.isfile(path):
                note("read", path)
        return found


def note(kind: str, path: Any) -> None:
    path = os.path.abspath(os.fsdecode(path))
    if (kind, path) in _noted or path.startswith(_INSTALLED):
        return
    _noted.add((kind, path))
    entry: dict[str, Any] = {"kind": kind, "path": path}
    if kind == "read":
        # With this, the provider can tell that the file was edited after the run had read it.
        with contextlib.suppress(OSError):
            entry["modified"] = os.stat(path).st_mtime_ns
    with contextlib.suppress(OSError):  # A full disk must not fail the task here.
        os.write(_notes, (json.dumps(entry) + "\n").encode())


def noted(kind: str) -> list[str]:
    return [path for noted_kind, path in _noted if noted_kind == kind]


def task_started(host: Any, task: Any) -> None:
    """Ansible is about to fork for a task."""


def task_ended(host: Any, task: Any, result: Mapping[str, Any]) -> None:
    for item in (result, *(result.get("results") or [])):
        if isinstance(item, Mapping):
            _note_result(host, task, item)


def _note_result(host: Any, task: Any, result: Mapping[str, Any]) -> None:
    """Note what a task did to the controller's files through a process of its own."""
    action = str(task.action).rpartition(".")[2]
    arguments = (result.get("invocation") or {}).get("module_args") or {}
    if action == "synchronize":
        pull = arguments.get("mode") == "pull"
        if isinstance(path := arguments.get("dest" if pull else "src"), str):
            note("written" if pull else "tree", path)
    elif action == "fetch" or _is_local(host, task):
        for key in ("dest", "filename"):
            if isinstance(path := result.get(key), str):
                note("written", path)


def _is_local(host: Any, task: Any) -> bool:
    if task.delegate_to:
        return task.delegate_to in constants.LOCALHOST
    return str(host.vars.get("ansible_connection", task.connection)).rpartition(".")[2] == "local"


def _called_from(markers: tuple[str, ...], depth: int) -> bool:
    frame: Any = sys._getframe(2)
    while frame and depth:
        if any(marker in frame.f_code.co_filename for marker in markers):
            return True
        frame, depth = frame.f_back, depth - 1
    return False


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not isinstance(args[0], (str, bytes, os.PathLike)):
        return
    path = os.fsdecode(args[0])
    if path.startswith(_INSTALLED) or (event == "open" and os.path.isdir(path)):
        return
    with contextlib.suppress(OSError, ValueError):  # Raised here, it would fail the operation itself.
        if event == "open":
            if args[2] & (os.O_WRONLY | os.O_RDWR) or _called_from(_PRODUCERS, 4):
                note("written", path)
            elif "__pycache__" in path:
                note("read", importlib.util.source_from_cache(path))
            elif os.path.isfile(path) and not _called_from(("/linecache.py",), 3):  # It quotes source for tracebacks.
                note("read", path)
        elif event == "os.rename":
            note("written", args[1])
        elif event == "glob.glob":
            if not _called_from(("plugins/loader.py",), 4):
                note("glob", path)
        elif not _called_from(_SEARCHERS, 1):
            note("listed", path)
