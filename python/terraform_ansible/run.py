"""What the controller says about this run, and the pipe that carries events back to it."""

from __future__ import annotations

import itertools
import json
import os
import threading
from collections.abc import Mapping
from typing import Any, NoReturn

PLUGINS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# The directory of sitecustomize.py.
SITE = os.path.join(PLUGINS, "site")

# The fields of ansible.Manifest. It is empty until load() is called, so that unit tests can fill it.
MANIFEST: dict[str, Any] = {}

_EVENTS_FD = 3
# Ansible calls callbacks from two threads.
_lock = threading.Lock()
_numbers = itertools.count(1)


def load() -> None:
    """Read the manifest, and keep the events' pipe from child processes."""
    with open(os.path.join(PLUGINS, "manifest.json"), encoding="utf-8") as file:
        MANIFEST.update(json.load(file))
    os.set_inheritable(_EVENTS_FD, False)


def set_environment(variables: Mapping[str, str | None]) -> None:
    """None removes a variable."""
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def emit(kind: str, **fields: Any) -> None:
    """Send one of the events in internal/job/event. Only the main process may."""
    with _lock:
        write(json.dumps({"number": next(_numbers), "kind": kind, "fields": fields}) + "\n")


def write(line: str) -> None:
    with open(_EVENTS_FD, "w", encoding="ascii", closefd=False) as events:
        events.write(line)


def abort(message: str) -> NoReturn:
    """End the run. SystemExit, because Ansible turns any other exception in a callback into a warning."""
    emit("Aborted", message=message)
    raise SystemExit(1)
