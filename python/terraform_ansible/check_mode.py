"""Tells the tasks that only check mode has skipped from those that a real run would skip too."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .internals import callbacks, settings


class Skips:
    def __init__(self) -> None:
        # By host, the variables whose values a real run would have set otherwise.
        self._unreal: dict[str, set[str]] = defaultdict(lambda: {"ansible_check_mode"})
        # The hosts on which only check mode has skipped some of the running task.
        self._may_run: set[str] = set()

    def note(self, host: str, task: Any, result: Mapping[str, Any]) -> None:
        """Take the result of a task, or of an item of its loop, that was skipped."""
        if not settings.argument("check") or task.loop and callbacks.loop_items(result):
            return  # Each item was noted by itself.
        rests_on_unreal = not self._unreal[host].isdisjoint(re.findall(r"\w+", f"{task.when} {task.loop}"))
        if rests_on_unreal or not _has_its_own_reason(result):
            self._may_run.add(host)

    def task_ended(self, host: str, task: Any) -> bool:
        """Tell whether a real run may do what the task has just left out."""
        may_run = host in self._may_run
        self._may_run.discard(host)
        if may_run:
            self._unreal[host].update(callbacks.registered(task))
        return may_run


def _has_its_own_reason(item: Mapping[str, Any]) -> bool:
    """A false condition and an empty loop give a reason. Under no_log there is none to see."""
    return "skip_reason" in item or "skipped_reason" in item
