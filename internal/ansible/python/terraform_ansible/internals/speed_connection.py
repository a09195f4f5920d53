"""What the fast transport needs of the ssh connection plugin, none of which it offers in public."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from typing import Any

from ansible.plugins.connection import ssh

from . import around, module_with

_MAY_ASK_FOR_TERMINAL = re.compile(r"(?:^|\s)-(?!o)\S*t|requesttty", re.IGNORECASE)
_QUOTING = str.maketrans("", "", "'\"\\")


def check(connection: Any) -> None:
    """Raises AttributeError if the class cannot tell its command line."""
    connection._build_command  # noqa: B018


def address(connection: Any) -> str:
    """Where ssh connects to, worked out as the plugin's own methods do."""
    return str(connection.get_option("host") or connection._play_context.remote_addr)


def ssh_command(connection: Any, *arguments: str) -> list[bytes]:
    """The plugin's ssh command line, so that a session has every setting that a plain command would have."""
    return list(connection._build_command(connection.get_option("ssh_executable"), "ssh", *arguments))


def shell_is_sh(connection: Any) -> bool:
    return bool(getattr(connection._shell, "SHELL_FAMILY", None) == "sh")


def chmod_command(connection: Any, path: str, mode: str) -> str:
    return str(connection._shell.chmod([path], mode))


def parse_arguments_less() -> None:
    """From 2.19, each connection builds an argument parser, to look for ssh's -t three times for each module."""
    if not hasattr(ssh.Connection, "_is_tty_requested"):
        return
    if ssh.argparse is not argparse:
        raise LookupError("the ssh plugin parses its arguments in another way")
    ssh.argparse = module_with(argparse, ArgumentParser=_LateParser)

    @around(ssh.Connection, "_is_tty_requested", required=False)
    def _is_tty_requested(parse: Callable[[Any], bool], connection: Any) -> bool:
        names = ("ssh_args", "ssh_common_args", "ssh_extra_args")
        text = " ".join(connection.get_option(name) or "" for name in names)
        return bool(_MAY_ASK_FOR_TERMINAL.search(text.translate(_QUOTING))) and parse(connection)


class _LateParser:
    """An ArgumentParser that is only built if it is used."""

    def __init__(self) -> None:
        self.arguments: list[tuple[Any, Any]] = []

    def add_argument(self, *args: Any, **kwargs: Any) -> None:
        self.arguments.append((args, kwargs))

    def __getattr__(self, name: str) -> Any:
        parser = argparse.ArgumentParser()
        for args, kwargs in self.arguments:
            parser.add_argument(*args, **kwargs)
        return getattr(parser, name)
