"""Reports what set_stats sets, value by value.

Ansible's totals are no use: it adds values up across hosts by default, and forgets which were under no_log.
The task's result is no use either, since no_log censors it.
"""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

from ansible.executor.stats import AggregateStats
from ansible.module_utils.common.text.converters import to_text

from .internals import around
from .run import MANIFEST, abort, emit

# Ansible stores a task's values just before it reports the task to callbacks.
_pending: list[tuple[str, Any, str | None, bool]] = []
_storing = False


def install() -> None:
    around(AggregateStats, "set_custom_stats")(lambda store, *args: _note(False, store, *args))
    around(AggregateStats, "update_custom_stats")(lambda store, *args: _note(True, store, *args))


def _note(aggregate: bool, store: Callable[..., Any], stats: Any, name: str, value: Any, host: Any = None) -> None:
    global _storing
    if _storing:  # One of the two methods calls the other.
        store(stats, name, value, host)
        return
    _pending.append((name, plain(value), host, aggregate))
    _storing = True
    with contextlib.suppress(TypeError):  # Ansible would crash on adding two values that do not add.
        store(stats, name, value, host)
    _storing = False


def flush(task: Any, hidden: bool) -> None:
    """Report the values that the task has just set."""
    for name, value, host, aggregate in _pending:
        if len(json.dumps(value)) > MANIFEST["max_output_bytes"]:
            abort(f"the output {name!r} is over the limit of {MANIFEST['max_output_bytes'] >> 20} MB; fetch it to a file")
        asked = aggregate and "aggregate" in task.args
        emit("output", name=str(name), value=value, host=host or "", aggregate=asked, hidden=hidden)
    _pending.clear()


def plain(value: Any) -> Any:
    """Return the value in JSON's own types."""
    if value is None or isinstance(value, (bool, int)) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, Mapping):
        return {to_text(key): plain(item) for key, item in value.items()}
    # A vaulted string passes for a sequence of characters.
    if isinstance(value, (Sequence, Set)) and not isinstance(value, bytes) and not hasattr(value, "encode"):
        return [plain(item) for item in value]
    return to_text(value, errors="replace")
