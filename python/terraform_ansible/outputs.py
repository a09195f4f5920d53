"""Reports what set_stats sets, value by value.

Ansible's totals are no use: it adds values up across hosts by default, and forgets which were under no_log.
The task's result is no use either, since no_log censors it.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import Any

from ansible.module_utils.common.text.converters import to_text

from . import handler_keys
from .internals import stats, unsupported
from .internals.callbacks import uuid
from .run import MANIFEST, abort, emit

# Ansible stores a task's values just before it reports the task to callbacks.
_stored: list[tuple[str, Any, str | None, bool]] = []
_reported_names: set[str] = set()
# The number of each play, by its ID, and how often each host has come to each task.
_play_numbers: dict[str, int] = {}
_play = 0
_turns: Counter[tuple[str, int, str]] = Counter()


def install() -> None:
    stats.install(store)


def store(name: str, value: Any, host: str | None, aggregate: bool) -> None:
    _stored.append((str(name), plain(value), host, aggregate))


def start_playbook(plays: list[Any]) -> None:
    for play in plays:
        _play_numbers[uuid(play)] = len(_play_numbers)


def start_play(play: Any) -> None:
    global _play
    _play = _play_numbers[uuid(play)]


def flush(host: str, task: Any, hidden: bool) -> None:
    """Report the values that a task has just set. A set_stats task that set none still shows the order of the tasks."""
    if not _stored and str(task.action).rpartition(".")[2] != "set_stats":
        return
    key = handler_keys.of_place(task)
    _turns[host, _play, key] += 1
    step = {"play": _play, "task": f"{key} {_turns[host, _play, key]}", "once": task.run_once is True}
    if not _stored:
        emit("Output", host=host, step=step)
    for name, value, owner, aggregate in _stored:
        if len(json.dumps(value)) > MANIFEST["max_output_bytes"]:
            abort(
                f"the output {name!r} is over the limit of {MANIFEST['max_output_bytes'] >> 20} MB; fetch it to a file"
            )
        asked = aggregate and "aggregate" in task.args
        emit("Output", host=host, step=step, name=name, value=value, owner=owner or "", aggregate=asked, hidden=hidden)
        _reported_names.add(name)
    _stored.clear()


def check_none_missed(totals: Mapping[str, Mapping[str, Any]]) -> None:
    """Compare the names that were reported with those in Ansible's totals, which are by host."""
    if missed := {str(name) for values in totals.values() for name in values} - _reported_names:
        unsupported(f"set_stats set {min(missed)!r} without our seeing it")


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
