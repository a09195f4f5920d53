"""Which hosts a run leaves out, and which ones reach its end.

Ansible's recap cannot tell the latter: a host with no failure may have been cut short by another's.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.cli import CLI
from ansible.errors import AnsibleError
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.inventory.manager import InventoryManager

from .internals import around
from .run import MANIFEST


class Schedule:
    def __init__(self) -> None:
        self.queue: Any = None
        self.last_play: Any = None
        self.all_cut_short = False
        self.cut_short: set[str] = set()
        self.through_last_play: set[str] = set()
        self.gone: set[str] = set()

    def counts(self, host: str) -> dict[str, int]:
        counts = dict(self.queue._stats.summarize(host))
        counts["failed"] = counts.pop("failures")
        return counts

    def lost(self) -> set[str]:
        return {*self.queue._failed_hosts, *self.queue._unreachable_hosts, *self.gone}

    def hosts(self) -> list[str]:
        return [host.name for host in self.queue._inventory.get_hosts("all", ignore_restrictions=True)]

    def groups(self) -> list[str]:
        return sorted(self.queue._inventory.groups)

    def batch(self, play: Any) -> list[str]:
        """The hosts that the play is about to run on."""
        lost = self.lost()
        return [host.name for host in self.queue._inventory.get_hosts(play.hosts) if host.name not in lost]

    def finished(self) -> list[str]:
        if self.all_cut_short:
            return []
        unfinished = self.lost() | self.cut_short
        return [host for host in dict.fromkeys([*self.hosts(), *self.queue._stats.processed]) if host not in unfinished]


current = Schedule()


def install() -> None:
    around(TaskQueueManager, "load_callbacks")(_capture_queue)
    around(TaskQueueManager, "run")(_run_batch)
    around(CLI, "get_host_list")(_allow_no_hosts)
    if MANIFEST["skip_hosts"] or MANIFEST["only_hosts"] or MANIFEST["lenient"]:
        _select_hosts(frozenset(MANIFEST["skip_hosts"] or ()), frozenset(MANIFEST["only_hosts"] or ()))


def _capture_queue(load_callbacks: Callable[[Any], None], queue: Any) -> None:
    current.queue = queue
    load_callbacks(queue)


def _run_batch(run: Callable[..., int], queue: Any, play: Any) -> int:
    batch = current.batch(play)
    result = run(queue, play=play)
    if MANIFEST["lenient"]:
        # Out of Ansible's sight, they cannot end the playbook: a later play may deregister them.
        current.gone.update(queue._unreachable_hosts)
        queue._unreachable_hosts.clear()
    # These are the two cases in which Ansible gives up the rest of the playbook.
    if result & queue.RUN_FAILED_BREAK_PLAY or (batch and set(batch) <= {*queue._failed_hosts, *queue._unreachable_hosts}):
        current.all_cut_short |= play is not current.last_play
        hosts = {host.name for host in queue._inventory.get_hosts(play.hosts, ignore_restrictions=True)}
        current.cut_short |= hosts - current.through_last_play
    elif play is current.last_play:
        current.through_last_play.update(batch)
    return result


def _allow_no_hosts(get_host_list: Callable[..., Any], *args: Any) -> Any:
    """The provider judges a limit that matches nothing, as it does a play that matches nothing."""
    try:
        return get_host_list(*args)
    except AnsibleError as error:
        if "no hosts to target" not in str(error):
            raise
        return []


def _select_hosts(skip: frozenset[str], only: frozenset[str]) -> None:
    """By exact name. --limit takes patterns, so it would take a host for the group of the same name."""

    def selected(host: Any) -> bool:
        return host.name not in current.gone and bool(host.implicit or (host.name in only if only else host.name not in skip))

    @around(InventoryManager, "get_hosts")
    def _(get: Callable[..., Any], manager: Any, pattern: Any = "all", ignore_limits: bool = False, **more: Any) -> Any:
        hosts = get(manager, pattern, ignore_limits, **more)
        # A play on localhost runs even when the inventory lists it, which makes it no longer implicit.
        return hosts if ignore_limits or pattern in ("localhost", ["localhost"]) else [host for host in hosts if selected(host)]
