"""Recognises the shell commands that Ansible builds around a module. Each match is exact, or there is none."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple

from .worker.boot import FIRST_LINE
from .worker.wire import Declined

# Leaves no shell behind, and no word on Python's command line. The here-document comes from printf, because the
# login shell may be a csh, which takes no line break within quotes.
START_WORKER = "exec /bin/sh -c " + shlex.quote(
    "TERRAFORM_ANSIBLE_ENV=$(export -p); export TERRAFORM_ANSIBLE_ENV; "
    "for p in /usr/bin/python3 /usr/libexec/platform-python python3; "
    f'do command -v $p >/dev/null && eval "exec $p -IS 3<&0 <<E$(printf "\\n{FIRST_LINE}\\nE")"; done'
)

_SHELL = r"(?:/[\w.-]+)*/(?:sh|ash|bash|dash|ksh)"
# A script without a space, such as an interpreter's path, has no quotes.
_WRAPPED = re.compile(rf"({_SHELL}) -c (.*)", re.DOTALL)
# Not -i or -s: with them sudo passes the command through one more shell.
_SUDO = re.compile(
    r"(?P<sudo>(?:/[\w./-]+/)?sudo(?: +(?:-[HSnEP]+|--preserve-env(?:=[\w,]+)?|--set-home|--non-interactive))*)"
    r'(?P<prompt> +-p "[^"]*")?(?P<user> +-u \w[\w.@-]*)?'
    rf" +(?P<shell>{_SHELL}) -c (?P<script>'.*')",
    re.DOTALL,
)
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")*"""
_PYTHON = re.compile(rf"(?:[A-Za-z_]\w*={_WORD} +)*(?:/usr/bin/env )?(?P<interpreter>[\w@+./-]+)")

TEMP_NAME = re.compile(r"ansible-tmp-[\d.]+-\d+-\d+")
_TEMP_PATH = rf"/[\w@+./-]*/{TEMP_NAME.pattern}/"
IN_TEMP = re.compile(rf"{_TEMP_PATH}[\w@+.-]*")
_REMOVE = re.compile(rf"rm -f -r ({_TEMP_PATH}) > /dev/null 2>&1")
_CHMOD_BITS = {"u+x": 0o100, "u+rwx": 0o700}


class Unwrapped(NamedTuple):
    shell: str
    script: str


class Start(NamedTuple):
    """How to start a server with the user, environment and interpreter that the module would have had."""

    become: list[str]
    asks_password: bool
    shell: str
    command: str
    interpreter: str


def unwrap(command: str) -> Unwrapped | None:
    """Takes off the shell and the `sleep 0` (before 2.21) that Ansible puts around every command but raw's."""
    match = _WRAPPED.fullmatch(command)
    script = _unquote(match[2]) if match else ""
    return Unwrapped(match[1], script.removesuffix(" && sleep 0")) if match and script else None


def server_start(command: Unwrapped, path: str | None, success: str) -> Start:
    """Reads a command that runs the script at path, or from its input. Success is the mark that become prints."""
    shell, script = command
    become: list[str] = []
    asks_password = False
    if success and success in script:
        match = _SUDO.fullmatch(script)
        if not match:
            raise Declined("become other than plain sudo")
        become, asks_password = (match["sudo"] + (match["user"] or "")).split(), bool(match["prompt"])
        shell, script = match["shell"], _unquote(match["script"]).removeprefix(f"echo {success} ; ")
    suffix = " " + shlex.quote(path) if path else ""
    python = _PYTHON.fullmatch(script.removesuffix(suffix)) if script.endswith(suffix) else None
    if not python:
        raise Declined("async, or an unknown way to start Python")
    return Start(become, asks_password, shell, python[0], python["interpreter"])


def temp_name(script: str) -> str | None:
    """The name of the task's temporary directory, if the script makes it."""
    match = TEMP_NAME.search(script) if script.startswith("( umask 77 && mkdir -p ") else None
    return match[0] if match else None


def removed_temp(script: str) -> str | None:
    match = _REMOVE.fullmatch(script)
    return match[1] if match else None


def chmod_in_temp(script: str) -> tuple[str, int, list[str]] | None:
    """The mode, its bits and the paths, if the script gives the owner access to a task's temporary files."""
    words = script.split(" ")
    if len(words) < 3 or words[0] != "chmod" or words[1] not in _CHMOD_BITS:
        return None
    return (words[1], _CHMOD_BITS[words[1]], words[2:]) if all(map(IN_TEMP.fullmatch, words[2:])) else None


def _unquote(word: str) -> str:
    text = word[1:-1].replace("'\"'\"'", "'") if word.startswith("'") else word
    return text if shlex.quote(text) == word else ""
