"""Leaves hosts out of the plays, by exact name.

--limit takes patterns, so it would take a host for the group of the same name. Like --limit, this applies to the run's
own inventory alone: a lookup that makes an inventory of its own sees every host. schedule.py checks the effect.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.cli import CLI
from ansible.errors import AnsibleError

from . import around


def install(choose: Callable[[Any], Callable[[Any, Any], bool] | None]) -> None:
    """choose gets the inventory once it is loaded, and returns a test of a host and the pattern that matched it."""

    @around(CLI, "get_host_list")
    def _get_host_list(get_host_list: Callable[..., Any], inventory: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            hosts = get_host_list(inventory, *args, **kwargs)
        except AnsibleError as error:
            # The provider explains a limit that matches nothing, as it does a play that matches nothing.
            if "no hosts to target" not in str(error):
                raise
            hosts = []
        if is_selected := choose(inventory):
            _filter(inventory, is_selected)
        return hosts


def _filter(inventory: Any, is_selected: Callable[[Any, Any], bool]) -> None:
    @around(inventory, "get_hosts")
    def _get_hosts(
        get: Callable[..., Any], pattern: Any = "all", ignore_limits: bool = False, *args: Any, **kwargs: Any
    ) -> Any:
        hosts = get(pattern, ignore_limits, *args, **kwargs)
        return hosts if ignore_limits else [host for host in hosts if is_selected(host, pattern)]
