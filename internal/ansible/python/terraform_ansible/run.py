"""What the provider says about this run, and the pipe that carries events back to it."""

from __future__ import annotations

import json
import os
import threading
from typing import Any

PLUGINS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

with open(os.path.join(PLUGINS, "manifest.json"), encoding="utf-8") as _file:
    MANIFEST: dict[str, Any] = json.load(_file)

# A variable that names the host which a connection is for. With delegate_to, inventory_hostname does not.
HOST_VARIABLE = "ansible_terraform_host"

_EVENTS_FD = 3
os.set_inheritable(_EVENTS_FD, False)
_events = os.fdopen(_EVENTS_FD, "w", encoding="ascii", closefd=False)
# Ansible calls callbacks from two threads.
_lock = threading.Lock()


def emit(kind: str, **fields: Any) -> None:
    """Send one event. Only the main process may."""
    line = json.dumps({"kind": kind, **fields})
    with _lock:
        _events.write(line + "\n")
        _events.flush()


def abort(message: str) -> None:
    """End the run. SystemExit, because Ansible turns any other exception in a callback into a warning."""
    emit("error", message=message)
    raise SystemExit(1)
