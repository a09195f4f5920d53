"""Speeds up Ansible's own processes. The files named speed_* hold every private API that the fast transport uses.

Nothing here may change a result. Each part turns itself off when Ansible is not as it expects, and all that are installed
here are off on a release that is newer than they were checked against.
"""

from __future__ import annotations

import importlib
import re
from typing import Any

from ansible.release import __version__

from . import optional
from .speed_store import Store

# Raise it once `make test` and `make test-machine` pass on the new release, and each speed_* file has been read
# beside the code that it relies on.
NEWEST_KNOWN = (2, 21)


def version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", __version__)[:2]))


def require_known_version() -> None:
    if version() > NEWEST_KNOWN:
        raise LookupError("it is only known to give the same results up to {}.{}".format(*NEWEST_KNOWN))


def install(directory: str) -> None:
    """Takes a private directory, for what the forks share. Each part is imported apart, since the import can fail."""
    store = Store(directory)
    with optional("polling less often"):
        _part("forks").poll_less()
    with optional("preparing forks"):
        _part("forks").prepare(store)
    with optional("reusing memory"):
        _part("forks").reuse_memory()
    with optional("sharing the imports of module code"):
        _part("imports").install(store)
    with optional("parsing ssh's arguments less often"):
        _part("connection").parse_arguments_less()
    with optional("remembering where Ansible's own plugins are"):
        _part("plugins").install()
    if version() >= (2, 19):
        with optional("sharing compiled templates"):
            _part("templates").install(store)
        with optional("keeping the zips of modules"):
            _part("modules").install(directory)
        with optional("loading a module's zip once"):
            _part("modules").load_once()
        with optional("keeping the documentation of plugins"):
            _part("yaml").keep_documentation()
        with optional("remembering cleaned facts"):
            _part("facts").install()
        with optional("reusing the forks' queues"):
            _part("forks").reuse_queues()
        with optional("sharing a fork among a task's hosts"):
            _part("sharing").install()


def _part(name: str) -> Any:
    return importlib.import_module(".speed_" + name, __package__)
