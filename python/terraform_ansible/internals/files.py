"""What the file system cannot tell about the use of files, and Ansible has no interface for."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from ansible.parsing.dataloader import DataLoader
from ansible.playbook.role import Role
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase

from . import around


def while_loading_a_role(scope: Callable[[str, Any], contextlib.AbstractContextManager[None]]) -> None:
    """Load each role inside scope(path, play). No callback tells of a role that is loaded and runs no task."""

    @around(Role, "load")
    def _(load: Callable[..., Any], role_include: Any, play: Any, *args: Any, **options: Any) -> Any:
        with scope(role_include.get_role_path(), play):
            return load(role_include, play, *args, **options)


def on_yaml_file(take: Callable[[str], None]) -> None:
    """Tell of each use of a YAML file. Ansible keeps what it parsed, so only the first user opens the file."""

    @around(DataLoader, "load_from_file")
    def _(load: Callable[..., Any], loader: Any, file_name: str, *args: Any, **options: Any) -> Any:
        take(loader.path_dwim(file_name))
        return load(loader, file_name, *args, **options)


def on_transfer(sent: Callable[[str], None], fetched: Callable[[str], None]) -> None:
    """Tell of the files that a connection transfers. It may leave that to a program, such as sftp."""

    @around(ConnectionBase, "put_file")
    def _put(put: Callable[..., Any], connection: Any, in_path: str, out_path: str) -> Any:
        sent(in_path)
        return put(connection, in_path, out_path)

    @around(ConnectionBase, "fetch_file")
    def _fetch(fetch: Callable[..., Any], connection: Any, in_path: str, out_path: str) -> Any:
        fetched(out_path)
        return fetch(connection, in_path, out_path)


def add_to_local_modules(variables: Callable[[Any, dict[str, Any], bool], dict[str, str]]) -> None:
    """Give variables(the task, its environment, whether it uses become) to each module that runs on the controller.

    Inherited from our own environment, they would reach every local command, and would not get through sudo.
    """

    @around(ActionBase, "_compute_environment_string")
    def _(compute: Callable[..., str], action: Any, raw_environment_out: Any = None) -> str:
        connection = action._connection
        is_local = connection.transport == "local" or getattr(connection, "_remote_is_local", False)
        # Only the caller that builds a module's command line has no use for the values.
        if raw_environment_out is not None or not is_local:
            return compute(action, raw_environment_out)
        environment: dict[str, Any] = {}
        compute(action, environment)
        environment.update(variables(action._task, environment, bool(connection.become)))
        return str(connection._shell.env_prefix(**environment))


def role_paths(task: Any) -> list[str]:
    """Return the role that a task is in, and those that include it or depend on it. 2.14 has no get_role_path."""
    paths = []
    while task is not None:
        role = getattr(task, "_role", None)
        if role is not None:
            paths += [each._role_path for each in (role, *role.get_parents())]
        task = task._parent
    return list(dict.fromkeys(paths))
