"""Sees each value that set_stats sets, just before the task's result reaches the callback.

The result has the values too, but not under no_log. outputs.py checks the effect against Ansible's totals.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from ansible.executor.stats import AggregateStats

from . import around

_storing = False


def install(take: Callable[[str, Any, str | None, bool], None]) -> None:
    """take gets the name, the value, the host if it is per host, and whether Ansible adds it to an earlier value."""

    def store(
        aggregate: bool, original: Callable[..., Any], stats: Any, name: str, value: Any, host: Any = None
    ) -> None:
        global _storing
        if _storing:  # One of the two methods calls the other.
            original(stats, name, value, host)
            return
        take(name, value, host, aggregate)
        _storing = True
        try:
            with contextlib.suppress(TypeError):  # Ansible would crash on adding two values that do not add.
                original(stats, name, value, host)
        finally:
            _storing = False

    around(AggregateStats, "set_custom_stats")(lambda *args: store(False, *args))
    around(AggregateStats, "update_custom_stats")(lambda *args: store(True, *args))
