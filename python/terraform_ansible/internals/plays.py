"""Follows plays where no callback does: a task that is queued, and the end of a batch.

Ansible can drop a task before any callback hears of it, and its recap does not say which hosts were cut short.
If these functions are no longer called, the provider misses their events and fails the run.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from ansible.executor import task_queue_manager
from ansible.plugins.strategy import StrategyBase

from . import around, require


class Listener(Protocol):
    def queued(self, host: Any, task: Any, variables: dict[str, Any]) -> None:
        """Ansible is about to ask for a worker."""

    def dropped(self, host: Any, task: Any) -> None:
        """It got none, and is going on as if it had."""

    def meta(self, host: Any, task: Any) -> None:
        """A meta task, which needs no worker, is about to run."""

    def hosts_ended(self, hosts: list[str]) -> None:
        """`meta: end_host` or its kin has ended the play for them."""

    def batch_ended(self, play: Any, complete: set[str], play_ended: bool) -> None:
        """The complete hosts have no task left in the play.

        With play_ended, `meta: end_play` drops the later batches.
        """


class Run:
    """The state of Ansible's run."""

    def __init__(self) -> None:
        self.queue: Any = None
        self.complete: set[str] = set()

    @property
    def inventory(self) -> Any:
        return self.queue.get_inventory()

    def counts(self, host: str) -> dict[str, int]:
        """Return a host's line of the recap so far. A callback gets the public object only at the end."""
        counts = dict(self.queue._stats.summarize(host))
        counts["failed"] = counts.pop("failures")
        return counts

    def failed(self) -> set[str]:
        """Return the hosts that are out of the run.

        No callback hears when any_errors_fatal or a meta task changes that.
        """
        return {*self.queue._failed_hosts, *self.queue._unreachable_hosts}


current = Run()


def install(listener: Listener) -> None:
    manager = task_queue_manager.TaskQueueManager
    require(task_queue_manager, "AnsibleEndPlay")

    @around(manager, "load_callbacks")
    def _capture_queue(load_callbacks: Callable[[Any], None], queue: Any) -> None:
        require(queue, "_stats", "_failed_hosts", "_unreachable_hosts")
        current.queue = queue
        load_callbacks(queue)

    @around(StrategyBase, "_queue_task")
    def _queue_task(
        queue_task: Callable[..., None], strategy: Any, host: Any, task: Any, task_vars: Any, *args: Any, **kwargs: Any
    ) -> None:
        """The arguments have Ansible's names, because Mitogen passes them by name."""
        require(strategy, "_pending_results")
        listener.queued(host, task, task_vars)
        before = strategy._pending_results
        queue_task(strategy, host, task, task_vars, *args, **kwargs)
        if strategy._pending_results == before:
            listener.dropped(host, task)

    @around(StrategyBase, "_execute_meta")
    def _execute_meta(
        execute: Callable[..., Any], strategy: Any, task: Any, context: Any, tasks: Any, target_host: Any
    ) -> Any:
        listener.meta(target_host, task)
        results = execute(strategy, task, context, tasks, target_host)
        if task.args.get("_raw_params") in ("end_host", "end_batch"):
            hosts = strategy.get_hosts_left(tasks)
            listener.hosts_ended(
                [host.name for host in hosts if tasks.get_next_task_for_host(host, peek=True)[1] is None]
            )
        return results

    @around(StrategyBase, "run")
    def _note_complete(finish: Callable[..., Any], strategy: Any, iterator: Any, *args: Any, **kwargs: Any) -> Any:
        """Every strategy calls this last, unless it gives the play up."""
        result = finish(strategy, iterator, *args, **kwargs)
        for host in strategy.get_hosts_left(iterator):
            if iterator.get_next_task_for_host(host, peek=True)[1] is None:
                current.complete.add(host.name)
        return result

    @around(manager, "run")
    def _run_batch(run: Callable[..., int], queue: Any, play: Any) -> int:
        current.complete = set()
        try:
            result = run(queue, play=play)
        except task_queue_manager.AnsibleEndPlay:
            listener.batch_ended(play, current.complete, play_ended=True)
            raise
        listener.batch_ended(play, current.complete, play_ended=False)
        return result
