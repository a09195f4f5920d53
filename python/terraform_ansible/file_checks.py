"""In a container, holds this process at a use of a path until the controller says that a local run would do alike.

Like the observer, which calls it, it imports nothing of Ansible's. job.FileCheck describes the question.
"""

from __future__ import annotations

import glob
import json
import os
import socket
from collections.abc import Iterable
from typing import Any

from . import callers

_socket = ""
_home = ""


def install(path: str) -> None:
    global _socket, _home
    _socket, _home = path, os.path.expanduser("~") + os.sep


def before(use: str, path: str, pattern: str, fields: dict[str, Any], by_module: bool) -> None:
    """Take what the observer notes of a use."""
    if not _socket:
        return
    kind = fields["kind"]
    if use == "written":
        if kind != "dir" or fields.get("whole"):
            ask("written", path)
    elif use in ("looked_at", "read", "listed") and (
        not kind or use == "listed" or use == "read" and path.startswith(_home)
    ):
        content = not by_module and callers.wants_content()
        check = "listed" if use == "listed" and (kind or pattern) else "sought"
        ask(check, path, pattern=pattern, content=content, plugin=content and callers.is_plugin(), module=by_module)


def before_command(words: Iterable[str], directory: str) -> None:
    """Nothing sees what a command reads, so ask about each path and pattern among its words."""
    for word in words if _socket else ():
        path = os.path.abspath(os.path.join(directory, os.path.expandvars(word)))
        parent, name = os.path.split(path)
        if glob.has_magic(name):
            ask("listed", parent, pattern=name, content=True)
        elif os.sep in word:
            ask("sought", path, content=True)


def ask(use: str, path: str = "", **details: Any) -> None:
    """Return only if the run may go on. An exception would not do: a task can ignore its errors."""
    if not _socket:
        return
    try:
        with socket.socket(socket.AF_UNIX) as controller:
            controller.settimeout(None)
            controller.connect(_socket)
            controller.sendall(json.dumps({"use": use, "path": path, **details}).encode())
            if controller.recv(1):
                return
    except OSError:
        pass
    os._exit(1)
