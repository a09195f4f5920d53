"""Ansible's ssh connection, with the provider's say on how to reach each host.

It takes the place of the stock class, so that it also serves hosts with `ansible_connection: ssh`, and
playbooks still see the connection under that name.
"""

from __future__ import annotations

import importlib
import json
import os
import socket
import types
from collections.abc import Callable
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.common.text.converters import to_text
from ansible.plugins.connection import ssh
from ansible.plugins.loader import connection_loader

from . import declared, reads
from .internals import around
from .run import HOST_VARIABLE, MANIFEST

# Ansible prefers these old names, so a group's ansible_ssh_user would beat a host's own user.
_ALIASES = {
    "ansible_host": ["ansible_ssh_host"],
    "ansible_port": ["ansible_ssh_port"],
    "ansible_user": ["ansible_ssh_user"],
    "ansible_password": ["ansible_ssh_pass", "ansible_ssh_password"],
}
_KEY_VARIABLES = ("ansible_private_key_file", "ansible_ssh_private_key_file", "ansible_private_key", "ansible_ssh_private_key")
_ARGUMENT_VARIABLES = ("ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args")
_Stock: Any = ssh.Connection


class Connection(_Stock):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._task_id = str(kwargs.get("task_uuid", ""))
        self._variables: dict[str, Any] = {}
        self._password = ""
        self._granted: tuple[dict[str, Any], dict[str, Any]] = ({}, {})

    def set_options(self, task_keys: Any = None, var_options: Any = None, direct: Any = None) -> None:
        variables = self._variables = dict(var_options or {})
        for name, value in declared.host_fields.get(variables.get(HOST_VARIABLE, ""), {}).items():
            if variables.get(name) == value:
                for alias in _ALIASES.get(name, []):
                    variables.pop(alias, None)
        super().set_options(task_keys=task_keys, var_options=variables, direct=direct)

        # The password goes through the provider's askpass. Left in sight, Ansible would want sshpass.
        if not self.get_option("pkcs11_provider"):
            self._password = to_text(self.get_option("password") or self._play_context.password or "")
            self.set_option("password", None)
            self._play_context.password = None

        if task_keys and _starts_own_ssh(task_keys.get("action")):
            self._build_command(self.get_option("ssh_executable"), "ssh")

    def _build_command(self, binary: str, subsystem: str, *other_args: Any) -> list[bytes]:
        self.host = self.get_option("host") or self._play_context.remote_addr
        if self._password:  # ansible-core 2.14 gives the connection a new play context after its options.
            self._play_context.password = None
        grant = self._grant(wait=other_args[:1] != ("-O",))
        program, *stock = super()._build_command(binary, subsystem)
        arguments = [program, *grant["before"], *stock, *grant["after"], *other_args]
        return [os.fsencode(_exact(argument)) for argument in arguments]

    def _grant(self, wait: bool) -> dict[str, Any]:
        """Ask the provider for this host's ssh options. It answers once the host is up."""
        request = {
            "host": to_text(self._variables.get(HOST_VARIABLE) or self.host),
            "address": to_text(self.host),
            "command": [to_text(part) for part in super()._build_command(self.get_option("ssh_executable"), "ssh")],
            "password": self._password,
            "password_prompt": to_text(self.get_option("sshpass_prompt") or ""),
            "own_key": any(self._variables.get(name) for name in _KEY_VARIABLES),
            "own_arguments": " ".join(to_text(self._variables.get(name) or "") for name in _ARGUMENT_VARIABLES),
            "windows": bool(getattr(self._shell, "_IS_WINDOWS", False)),
            "task": self._task_id,
            "wait": wait,
        }
        if request != self._granted[0]:
            with socket.socket(socket.AF_UNIX) as provider:
                provider.settimeout(None)
                provider.connect(MANIFEST["access_socket"])
                provider.sendall(json.dumps({"connect": request}).encode())
                with provider.makefile("rb") as reply:
                    grant = json.load(reply)
            if grant.get("error"):
                raise AnsibleConnectionFailure(grant["error"])
            os.environ.update(grant["env"])
            self._granted = (request, grant)
        return self._granted[1]


def _exact(argument: Any) -> Any:
    """Ansible's unsafe text can refuse to become plain bytes."""
    return argument if isinstance(argument, bytes) else "".join(to_text(argument))


def _starts_own_ssh(action: Any) -> bool:
    return str(action).rpartition(".")[2] == "synchronize"


def start_batch() -> None:
    """A play, or a batch of a serial one, starts."""


def prepare_worker(host: Any, task: Any) -> None:
    """Set the environment of the worker that Ansible is about to fork.

    synchronize starts the first ssh on PATH, with none of the connection's options: ours adds them.
    """
    path = os.environ.get("PATH", os.defpath).removeprefix(MANIFEST["ssh_shim_dir"] + os.pathsep)
    if _starts_own_ssh(task.action):
        path = MANIFEST["ssh_shim_dir"] + os.pathsep + path
        os.environ[MANIFEST["ssh_shim_host_env"]] = host.name
    os.environ["PATH"] = path


def install() -> None:
    chosen: Any = Connection
    if MANIFEST["broker_socket"]:
        chosen = importlib.import_module(".fast", __package__).accelerate(Connection, MANIFEST["broker_socket"])
    # A copy of the module for the loader alone: the stock class finds itself by name in its own.
    stand_in = types.ModuleType(ssh.__name__)
    vars(stand_in).update(vars(ssh), Connection=chosen)

    @around(connection_loader, "_load_module_source")
    def _load_ours(load: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        module = load(*args, **kwargs)
        return stand_in if getattr(module, "__file__", None) == ssh.__file__ else module

    @around(chosen, "put_file")
    def _note_upload(put_file: Callable[..., Any], connection: Any, in_path: str, out_path: str) -> Any:
        reads.note("read", in_path)  # sftp reads it, out of the audit hook's sight.
        return put_file(connection, in_path, out_path)

    @around(constants.config, "get_plugin_vars")
    def _pass_host_name(get: Callable[[str, str], list[str]], plugin_type: str, name: str) -> list[str]:
        return [*get(plugin_type, name), *([HOST_VARIABLE] if plugin_type == "connection" else [])]
