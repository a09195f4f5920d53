"""Has the observer watch ansible-playbook, and tells it what only Ansible knows: roles, plays, tasks and hosts."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

import ansible
from ansible import constants, context

from . import describe, file_checks, observer, shared_fork
from .internals import files
from .internals.callbacks import loop_items, uuid
from .run import MANIFEST, SITE

_NEVER_SETTINGS = (
    "DEFAULT_LOG_PATH", "CACHE_PLUGIN_CONNECTION", "INVENTORY_CACHE_PLUGIN_CONNECTION", "DEFAULT_PRIVATE_KEY_FILE",
    "DEFAULT_VAULT_PASSWORD_FILE", "BECOME_PASSWORD_FILE", "CONNECTION_PASSWORD_FILE",
)  # fmt: skip
_NEVER_OPTIONS = ("private_key_file", "become_password_file", "connection_password_file")
_MODULES_THAT_READ_PATH = ("slurp", "archive", "read_csv")
_KEY_VARIABLES = ("ansible_ssh_private_key_file", "ansible_private_key_file")

# The roles that have been loaded.
roles: set[str] = set()

_task_numbers = itertools.count(1)
# The number of each running task, by host and task.
_running: dict[tuple[str, str], int] = {}
# What the next fork is for, and in a fork, what it is for.
_task: dict[str, Any] = {}
_last_described: list[Any] = [None, {}]
_inventory_hosts: set[str] = set()
_plays: set[str] = set()
_play = ""


def install() -> None:
    # A module that runs as root would make these for itself, and we could not remove its files.
    for package in (SITE, os.path.dirname(__file__)):
        os.makedirs(os.path.join(package, "__pycache__"), exist_ok=True)
    packages = os.path.dirname(os.path.dirname(ansible.__file__))
    skipped = filter(None, [packages, MANIFEST["requirements_dir"], MANIFEST["cache_dir"]])
    observer.install(MANIFEST["notes_file"], skipped, MANIFEST["file_check_socket"])
    os.register_at_fork(after_in_child=_enter_fork, after_in_parent=_task.clear)
    shared_fork.keep_for_each_host(_save_task)
    files.while_loading_a_role(_loading_role)
    files.on_yaml_file(lambda path: _note_loaded("looked_at", path))
    files.on_transfer(
        lambda path: observer.note("read", path, content=True), lambda path: observer.note("written", path)
    )
    files.add_to_local_modules(_module_variables)
    _note_configuration()


def _note_configuration() -> None:
    vault_ids = [*constants.DEFAULT_VAULT_IDENTITY_LIST, *context.CLIARGS.get("vault_ids", ())]
    for path in (
        *(getattr(constants, name, None) for name in _NEVER_SETTINGS),
        *(context.CLIARGS.get(name) for name in _NEVER_OPTIONS),
        *context.CLIARGS.get("vault_password_files", ()),
        *(vault_id.rpartition("@")[2] for vault_id in vault_ids),
    ):
        never_counts(path)
    # Ansible used these before our code could start. Like any path, they count only in the project.
    observer.note("read", constants.CONFIG_FILE, content=False)
    for path in constants.COLLECTIONS_PATHS:
        observer.note("looked_at", os.path.join(path, "ansible_collections"))


def never_counts(path: Any) -> None:
    """Say that a file is a key, a password, a log or a cache."""
    if path and isinstance(path, str):
        observer.note("never", os.path.expanduser(path))


def _note_loaded(use: str, path: str) -> None:
    """Installed and generated files are not tracked, but may still tie hosts together."""
    if observer.is_skipped(path):
        observer.write("untracked", path=path)
    observer.note(use, path)


@contextlib.contextmanager
def _loading_role(path: str, play: Any) -> Iterator[None]:
    roles.add(path)
    earlier = observer.set_context(play=uuid(play))
    try:
        _note_loaded("role", path)
        yield
    finally:
        observer.set_context(**earlier)


def playbook_started(hosts: list[str]) -> None:
    if not _inventory_hosts:
        _inventory_hosts.update(hosts)


def play_started(play: Any, hosts: list[str]) -> None:
    global _play
    _play = uuid(play)
    if uuid(play) in _plays:
        return  # It is another batch of a serial play.
    _plays.add(uuid(play))
    observer.set_context(play=uuid(play))
    observer.write("play", hosts=hosts, all_hosts=not all(map(_can_run_alone, hosts)))


def _can_run_alone(host: str) -> bool:
    """A host from add_host exists only if the hosts that add it run too, and localhost works for the others."""
    return host in _inventory_hosts and host not in constants.LOCALHOST


def task_started(host: Any, task: Any) -> None:
    """Call it just before the fork that runs the task."""
    number = _running[host.name, uuid(task)] = next(_task_numbers)
    if _last_described[0] is not task:  # The hosts of a play mostly share one.
        _last_described[:] = task, _describe(task)
    fields = {**_last_described[1], "hosts": [host.name], "play": _play}
    fields["all_hosts"] |= not _can_run_alone(host.name)
    _task.update(number=number, fields=fields)
    for name in _KEY_VARIABLES:
        never_counts(host.vars.get(name))


def _describe(task: Any) -> dict[str, Any]:
    return {
        "all_hosts": bool(task.run_once or task.delegate_facts or describe.action(task) == "add_host"),
        "roles": files.role_paths(task),
        "delegated": bool(task.delegate_to),
        "is_async": bool(task.async_val),
    }


def _enter_fork() -> None:
    """The fork writes its own note, which shows that it is observed. A fork of that fork works for the same task."""
    if "fields" in _task:
        observer.set_context(task=_task["number"])
        observer.write("task", **_task.pop("fields"))


def _save_task() -> shared_fork.Action:
    saved = dict(_task)
    _task.clear()

    def restore() -> None:
        if _task.get("number") != saved["number"]:
            _task.update(saved)
            saved.pop("fields", None)
            observer.set_context(task=saved["number"])
            _enter_fork()

    return restore


def task_ended(host: Any, task: Any, result: Mapping[str, Any]) -> None:
    number = _running.pop((host.name, uuid(task)), None)
    if number is None:
        return
    for item in (result, *loop_items(result)):
        # Such a task decides what is in the file, even if it had nothing to change this time.
        delivers = item.get("checksum") and os.path.isabs(str(item.get("dest")))
        if delivers and (describe.action(task) == "fetch" or _is_local(host, task)):
            observer.write("delivered", path=os.path.normpath(item["dest"]), task=number)
    observer.write("task_ended", task=number, time=time.time_ns())


def _is_local(host: Any, task: Any) -> bool:
    if task.delegate_to:
        return task.delegate_to in constants.LOCALHOST
    return str(host.vars.get("ansible_connection", task.connection)).rpartition(".")[2] == "local"


def _note_module_arguments(task: Any) -> None:
    """A file that a task gives a local module to read is content.

    One such as ca_path or kubeconfig is the module's own.
    """
    names = ("src", "path") if describe.action(task) in _MODULES_THAT_READ_PATH else ("src",)
    for value in (task.args.get(name) for name in names):
        for path in value if isinstance(value, list) else [value]:
            if isinstance(path, str):
                observer.note("argument", os.path.expanduser(os.path.expandvars(path)))


def _check_module_arguments(task: Any) -> None:
    """In a container, a path in the home that a task names is the playbook's, though only the module looks at it."""
    home = os.path.expanduser("~") + os.sep
    values = [item for value in task.args.values() for item in (value if isinstance(value, list) else [value])]
    for path in (os.path.expanduser(value) for value in values if isinstance(value, str)):
        if path.startswith(home):
            file_checks.ask("sought", os.path.normpath(path), content=True, plugin=True)


def _module_variables(task: Any, environment: dict[str, Any], become: bool) -> dict[str, str]:
    _note_module_arguments(task)
    _check_module_arguments(task)
    inherited = "" if become else os.environ.get("PYTHONPATH", "")
    arguments = {
        "notes_file": MANIFEST["notes_file"], "check_socket": MANIFEST["file_check_socket"],
        "task": _task.get("number", 0), "module": True,
    }  # fmt: skip
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [SITE, str(environment.get("PYTHONPATH", inherited))])),
        observer.VARIABLE: json.dumps(arguments),
    }
