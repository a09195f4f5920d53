"""Makes every connection to a host go the way that sshaccess says.

Our ssh connection takes the place of the stock class, so that it also serves hosts with `ansible_connection: ssh`, and
playbooks still see it under that name. Any other plugin is looked at when it gets its options: see other_connections.
"""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Callable
from typing import Any

from ansible import constants
from ansible.module_utils.common.text.converters import to_text
from ansible.plugins.connection import ConnectionBase

from . import access, channels, declared, file_checks, observer, other_connections, secret_values, shared_fork
from .internals import callbacks, connections, unsupported_message
from .run import MANIFEST, set_environment


@dataclasses.dataclass
class _Fork:
    """What a fork knows about its task. The main process sets it up just before it forks."""

    batch: int = 0
    host: Any = None
    task: Any = None
    # Hosts whose requests have the same clock share one wait_timeout.
    clock: str = ""
    # The name of the host that the connection is for. With delegate_to, that is not the task's host.
    target: str = ""
    is_local: bool = False
    # The environment variables that the host's ssh needs, and what they were before.
    variables: dict[str, str] = dataclasses.field(default_factory=dict)
    replaced: dict[str, str | None] = dataclasses.field(default_factory=dict)

    def add_variables(self, variables: dict[str, str]) -> None:
        self.variables = {**self.variables, **variables}
        self.replaced = {**{name: os.environ.get(name) for name in variables}, **self.replaced}
        set_environment(variables)


_fork = _Fork()


class Connection(connections.ExtensibleSSH):
    """Our ssh connection. Ansible takes a plugin's type from the name of its class."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._settings: dict[str, Any] = {}
        self._action = ""
        self._was_reset = False
        self._commands_built = 0
        self._has_channel = False
        # The replies of sshaccess, by request.
        self._replies: dict[str, list[str]] = {}

    def set_options(self, task_keys: Any = None, var_options: Any = None, direct: Any = None) -> None:
        _fork.target = ""
        super().set_options(task_keys=task_keys, var_options=var_options, direct=direct)
        if task_keys and not _fork.target:
            _end_run("it does not say which host a connection is for")
        keywords, variables = task_keys or {}, var_options or {}

        def from_variables(*options: str) -> list[str]:
            names = [name for option in options for name in declared.spellings(self, option)]
            return [to_text(variables[name]) for name in names if variables.get(name)]

        self._action = _short_name(keywords.get("action"))
        self._settings = {
            "host": _fork.target,
            "task_host": _fork.host.name if _fork.host else "",
            # With a PKCS #11 provider, the password is its PIN, and stays with Ansible.
            "password": "" if self.get_option("pkcs11_provider") else self.take_password(),
            "password_prompt": to_text(self.get_option("sshpass_prompt") or ""),
            "own_key": bool(set(from_variables("private_key_file", "private_key")) - {MANIFEST["key_file"]}),
            "own_arguments": " ".join(from_variables("ssh_args", "ssh_common_args", "ssh_extra_args")),
            "windows": self.is_windows(),
            "ignore_unreachable": bool(keywords.get("ignore_unreachable")),
        }
        if self._settings["own_key"] and not os.environ.get("SSH_AUTH_SOCK"):
            _check_key_file(self.get_option("private_key_file"))
        if self._action == "synchronize":
            # rsync never uses the connection. Its ssh gets the options that the host last had.
            self._ask(self.stock_ssh_command())

    def adjust_arguments(self, subsystem: str, command: list[str], logs_in: bool) -> list[str]:
        self._commands_built += 1
        if subsystem == "ssh":
            return self._ask(command, logs_in=logs_in)
        return self._ask(self.stock_ssh_command(), copy_arguments=command[1:])

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> Any:
        return self._checked(super().exec_command, cmd, in_data, sudoable)

    def put_file(self, in_path: str, out_path: str) -> Any:
        return self._checked(super().put_file, in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> Any:
        return self._checked(super().fetch_file, in_path, out_path)

    def reset(self) -> None:
        self._replies.clear()
        self._was_reset = True
        super().reset()

    def _checked(self, method: Callable[..., Any], *args: Any) -> Any:
        """Call a stock method once the host's key is checked, and make sure that it used our ssh options."""
        shared_fork.leave()
        self._ask(self.stock_ssh_command())
        before = self._commands_built
        result = self._in_a_channel(method, *args)
        if self._commands_built == before:
            _end_run("its ssh connection does not take the provider's options")
        return result

    def _in_a_channel(self, method: Callable[..., Any], *args: Any) -> Any:
        if self._has_channel:  # The stock methods call one another.
            return method(*args)
        with channels.one_of([self.address(), *map(str, map(self.get_option, ("port", "remote_user")))]):
            self._has_channel = True
            try:
                return method(*args)
            finally:
                self._has_channel = False

    def _ask(self, command: list[str], copy_arguments: list[str] | None = None, logs_in: bool = True) -> list[str]:
        """Return the arguments for ssh, or for scp or sftp in place of copy_arguments, once the host is up."""
        request = {
            **self._settings,
            "address": self.address(),
            "command": command,
            "copy_arguments": copy_arguments,
            "agent_socket": os.environ.get("SSH_AUTH_SOCK", ""),  # Ansible may have started an agent of its own.
            "clock": _fork.clock,
            "wait": how_to_wait(self._action, bool(self._replies) or self._was_reset) if logs_in else "",
        }
        key = json.dumps({**request, "wait": logs_in})
        if key not in self._replies:
            reply = access.ask("connect", request)
            _fork.add_variables(reply["env"])
            self._replies[key] = reply["arguments"]
        return self._replies[key]


def _check_key_file(name: Any) -> None:
    """In a container, ssh would pass over a key that is on Terraform's machine, and say only that it was denied."""
    path = os.path.abspath(os.path.expanduser(name or "/"))
    with observer.quiet():
        if MANIFEST["file_check_socket"] and not os.path.exists(path):
            file_checks.ask("key", path)


def how_to_wait(action: str, connected_before: bool) -> str:
    """Return "once" where the task has a time limit and tries again by itself, and else "timeout"."""
    if action == "wait_for_connection" or (action in ("reboot", "win_reboot") and connected_before):
        return "once"
    return "timeout"


def target_name(keywords: dict[str, Any], variables: dict[str, Any], task_host: str) -> str:
    """Return the name of the host that a task connects to, or "" if Ansible does not tell."""
    if "delegate_to" not in keywords:
        return ""
    # meta ignores delegate_to. It runs in the main process, where task_host is that of an earlier task.
    if keywords["delegate_to"] and _short_name(keywords.get("action")) != "meta":
        return str(keywords["delegate_to"])
    return str(variables.get("inventory_hostname") or task_host)


def start_batch() -> None:
    """Give the hosts of the play's next batch a wait_timeout of their own."""
    _fork.batch += 1


def _clock_of(task: Any) -> str:
    return f"{_fork.batch} {callbacks.uuid(task)}"


def unreached_delegates(host: str, task: Any) -> dict[str, str]:
    """Return the delegates that a task could not reach, each with the reason why it is not gone, or ""."""
    unreached: dict[str, str] = access.ask("delegates", {"task_host": host, "clock": _clock_of(task)})["unreached"]
    return unreached


def prepare_worker(host: Any, task: Any) -> None:
    """Set up what the fork for this task will inherit."""
    declared.check_precedence(host.name)
    _fork.host, _fork.task = host, task
    _fork.clock = _clock_of(task)

    # synchronize starts the first ssh on PATH, with none of the connection's options. The shim adds them.
    shim = MANIFEST["ssh_shim_dir"] + os.pathsep
    os.environ["PATH"] = os.environ.get("PATH", os.defpath).removeprefix(shim)
    os.environ.pop(MANIFEST["ssh_shim_task_env"], None)
    if _short_name(task.action) == "synchronize":
        _fork.clock += f" {host.name}"
        os.environ["PATH"] = shim + os.environ["PATH"]
        os.environ[MANIFEST["ssh_shim_task_env"]] = json.dumps({
            "host": host.name,
            "address": str(host.vars.get("ansible_host", host.name)),
            "clock": _fork.clock,
            "checking_off": not constants.HOST_KEY_CHECKING,
        })  # fmt: skip


def _save_fork() -> shared_fork.Action:
    saved = dataclasses.replace(_fork)

    def restore() -> None:
        global _fork
        set_environment({**_fork.replaced, **saved.variables})
        _fork = saved

    return restore


def install() -> None:
    shared_fork.keep_for_each_host(_save_fork)
    chosen: Any = Connection
    if MANIFEST["broker_socket"]:
        from . import transport

        chosen = transport.accelerate(Connection, MANIFEST["broker_socket"])
    connections.replace_ssh_connection(chosen)
    connections.on_set_options(_before_options, _after_options)
    if MANIFEST["file_check_socket"]:
        connections.add_shell_variables(_local_directories)
        connections.expand_home_here(lambda: _fork.is_local)


def _local_directories() -> dict[str, str]:
    """A local module's files go to the account's home, which a container's user may lack or be unable to write."""
    names = ("ansible_remote_tmp", "ansible_async_dir") if _fork.is_local else ()
    return {name: os.path.join(MANIFEST["run_dir"], "tmp", name) for name in names}


def _before_options(plugin: Any, keywords: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
    # A become plugin gets its options right after its connection.
    if isinstance(plugin, ConnectionBase):
        _fork.target = target_name(keywords, variables, _fork.host.name if _fork.host else "")
        _fork.is_local = plugin.transport == "local"
        # To docker, for one, ansible_docker_host is a container, and no other spelling of the address.
        if not other_connections.opens_ssh(plugin) and not other_connections.is_windows_remoting(plugin):
            return variables
    return declared.prefer_fields(_fork.target, plugin, keywords, variables)


def _after_options(plugin: Any, variables: dict[str, Any]) -> None:
    for option in ("become_pass", "password", "remote_password"):
        if option in plugin.option_definitions:
            secret_values.report_password(plugin.get_option(option))
    if isinstance(plugin, Connection) or not isinstance(plugin, ConnectionBase):
        return
    if other_connections.is_stock_ssh(plugin):
        _end_run("it does not load the provider's ssh connection")
    if other_connections.opens_ssh(plugin):
        other_connections.refuse_unchecked_ssh(plugin, _fork.target, variables, _hostvars())
    if other_connections.is_mitogen(plugin):
        other_connections.refuse_unchecked_via(_fork.target, _hostvars())
    if other_connections.is_windows_remoting(plugin) and _fork.task:
        if how_to_wait(_short_name(_fork.task.action), connected_before=False) == "timeout":
            other_connections.wait_at_first_use(plugin, variables, _fork.target, _fork.clock)


def _hostvars() -> Any:
    """Return the playbook variable hostvars. There is none before the first task."""
    return _fork.task.get_variable_manager().get_vars()["hostvars"] if _fork.task else {}


def _end_run(what: str) -> None:
    """End the run because of this ansible-core. A fork cannot send events, so the controller does."""
    access.ask("abort", unsupported_message(what))


def _short_name(action: Any) -> str:
    return str(action).rpartition(".")[2]
