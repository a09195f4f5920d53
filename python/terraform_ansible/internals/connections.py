"""Private API for connections. No plugin interface covers a host with `ansible_connection: ssh`, or other plugins."""

from __future__ import annotations

import os
import types
from collections.abc import Callable
from typing import Any

from ansible.module_utils.common.text.converters import to_text
from ansible.plugins.action import ActionBase
from ansible.plugins.become import BecomeBase
from ansible.plugins.connection import ConnectionBase, ssh
from ansible.plugins.loader import connection_loader
from ansible.plugins.shell import ShellBase

from . import around, require

Variables = dict[str, Any]
_Stock: Any = ssh.Connection


class ExtensibleSSH(_Stock):
    """Ansible's ssh connection, with a method that a subclass can override to change its command lines."""

    def adjust_arguments(self, subsystem: str, command: list[str], logs_in: bool) -> list[str]:
        """Return the options for Ansible's ssh, scp or sftp command. logs_in is false for one to the control master."""
        return command[1:]

    def stock_ssh_command(self) -> list[str]:
        """Return the ssh command that Ansible would run, up to the destination."""
        return self._stock_command(self.get_option("ssh_executable"), "ssh")

    def ssh_command(self, *arguments: str) -> list[bytes]:
        """Return the whole command line that a plain command would have."""
        return self._build_command(self.get_option("ssh_executable"), "ssh", *arguments)

    def shell_is_sh(self) -> bool:
        return bool(getattr(self._shell, "SHELL_FAMILY", None) == "sh")

    def chmod_command(self, path: str, mode: str) -> str:
        return str(self._shell.chmod([path], mode))

    def address(self) -> str:
        # Ansible falls back on the play context, which a plugin has only as a private attribute.
        return str(to_text(self.get_option("host") or self._play_context.remote_addr))

    def take_password(self) -> str:
        """Return the password, and hide it from the stock class, which would want sshpass for it."""
        password = str(to_text(self.get_option("password") or self._play_context.password or ""))
        self.set_option("password", None)
        self._play_context.password = None
        return password

    def is_windows(self) -> bool:
        return bool(getattr(self._shell, "_IS_WINDOWS", False))  # The stock class tells in the same way.

    def _stock_command(self, binary: str, subsystem: str) -> list[str]:
        self.host = self.address()
        if not self.get_option("pkcs11_provider"):
            self._play_context.password = None  # Ansible replaces the play context after it has set the options.
        return [_plain(part) for part in super()._build_command(binary, subsystem)]

    def _build_command(self, binary: str, subsystem: str, *other_args: Any) -> list[bytes]:
        # Every command line of the stock class is made here. connection.Connection checks that this is still so.
        stock = self._stock_command(binary, subsystem)
        arguments = self.adjust_arguments(subsystem, stock, logs_in=other_args[:1] != ("-O",))
        command = [stock[0], *arguments, *map(_plain, other_args)]
        return [part.encode("utf-8", "surrogateescape") for part in command]


def _plain(argument: Any) -> str:
    """Return an exact str. Ansible's unsafe text stays unsafe through str() and encode()."""
    return "".join(to_text(argument, errors="surrogateescape"))


def replace_ssh_connection(replacement: type) -> None:
    """Make Ansible load this class for `ssh`. If that has no effect, connection.py sees the stock class, and stops."""
    require(_Stock, "_build_command")
    # A copy of the module for the loader alone: the stock class finds itself by name in the real one.
    copy = types.ModuleType(ssh.__name__)
    vars(copy).update(vars(ssh), Connection=replacement)

    @around(connection_loader, "_load_module_source")
    def _(load: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        module = load(*args, **kwargs)
        return copy if getattr(module, "__file__", None) == ssh.__file__ else module


def on_set_options(
    before: Callable[[Any, Variables, Variables], Variables], after: Callable[[Any, Variables], None]
) -> None:
    """Observe set_options, the public method through which every connection and become plugin gets its settings.

    before takes the plugin, the task's keywords and the variables, and returns the variables to use.
    """

    def set_options(
        original: Callable[..., None], plugin: Any, task_keys: Any = None, var_options: Any = None, direct: Any = None
    ) -> None:
        if not task_keys:  # The call is not Ansible's, for a task.
            original(plugin, task_keys=task_keys, var_options=var_options, direct=direct)
            return
        variables = before(plugin, task_keys, dict(var_options or {}))
        original(plugin, task_keys=task_keys, var_options=variables, direct=direct)
        after(plugin, variables)

    for base in (ConnectionBase, BecomeBase):
        around(base, "set_options")(set_options)


def add_shell_variables(defaults: Callable[[], Variables]) -> None:
    """Give a task's shell plugin these variables, unless the task has them.

    It gets its options after the connection.
    """

    @around(ShellBase, "set_options")
    def _(
        set_options: Callable[..., None], shell: Any, task_keys: Any = None, var_options: Any = None, direct: Any = None
    ) -> None:
        set_options(shell, task_keys=task_keys, var_options={**defaults(), **(var_options or {})}, direct=direct)


def expand_home_here(applies: Callable[[], bool]) -> None:
    """Take a task's ~ from HOME. Ansible would ask for the home of the account, even on the controller."""

    @around(ActionBase, "_remote_expand_user")
    def _(expand: Callable[..., str], action: Any, path: str, *args: Any, **options: Any) -> str:
        if applies() and path.partition("/")[0] == "~" and not action._connection.become:
            return os.path.expanduser(path)
        return expand(action, path, *args, **options)
