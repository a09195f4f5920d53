"""Keys for plays, handlers and the tasks that notify them, by which a later run finds each again.

They are saved in state, and the playbook is often edited in between, to repair what failed. So a key holds no line
number and no argument. It digests the names as they are written, and counts among those that are alike.
"""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

from .internals.callbacks import role_name, source


def _digest(*parts: Any) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:8]


def numbered(key: str, seen: Counter[str]) -> str:
    seen[key] += 1
    return f"{key}.{seen[key]}"


def of_plays(plays: Iterable[Any]) -> list[str]:
    seen: Counter[str] = Counter()
    return [numbered(_digest(source(play).get("name") or source(play).get("hosts")), seen) for play in plays]


def of_handlers(handlers: Iterable[Any]) -> list[str]:
    seen: Counter[str] = Counter()
    keys = []
    for handler in handlers:
        name = source(handler).get("name") or (source(handler).get("listen"), handler.action)
        keys.append(numbered(f"{_digest(str(name))}.{_digest(role_name(handler))}", seen))
    return keys


def of_task(task: Any) -> str:
    """The key still has to be numbered: a task in an include with a loop runs several times on a host."""
    return _digest(role_name(task), source(task).get("name") or task.action, *map(str, notifications(task)))


def of_place(task: Any) -> str:
    """This key is for the order of outputs.

    It does hold the line, since an edit there reruns every host that has the task.
    """
    return _digest(role_name(task), os.path.basename(task.get_path() or ""))


def notifications(task: Any) -> list[Any]:
    return list(task.notify) if isinstance(task.notify, list) else [task.notify] if task.notify else []


def closest(key: str, keys: list[str]) -> list[int]:
    """Return the positions of the keys that are most like one: the same, or else with the same first parts."""
    parts = key.split(".")
    for length in range(len(parts), 0, -1):
        if found := [i for i, other in enumerate(keys) if other.split(".")[:length] == parts[:length]]:
            return found
    return []
