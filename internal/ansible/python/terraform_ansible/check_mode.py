"""Tells the tasks that only check mode has skipped from those that a real run would skip too."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .internals import settings


class Skips:
    def __init__(self) -> None:
        # By host, the variables whose values a real run would have set otherwise.
        self._unreal: dict[str, set[str]] = defaultdict(lambda: {"ansible_check_mode"})

    def skipped(self, host: str, task: Any, result: Mapping[str, Any]) -> bool:
        """Tell whether a real run may do what the task, or an item of its loop, has just left out."""
        if not settings.argument("check"):
            return False
        items = [item for item in result.get("results") or [] if isinstance(item, Mapping)] if task.loop else []
        skipped = [item for item in items or [result] if item.get("skipped")]
        rests_on_unreal = not self._unreal[host].isdisjoint(re.findall(r"\w+", f"{task.when} {task.loop}"))
        may_run = any(rests_on_unreal or not _has_its_own_reason(item) for item in skipped)
        if may_run and isinstance(task.register, str):
            self._unreal[host].add(task.register)
        return may_run


def _has_its_own_reason(item: Mapping[str, Any]) -> bool:
    """A false condition and an empty loop give a reason. Under no_log there is none to see."""
    return "skip_reason" in item or "skipped_reason" in item
