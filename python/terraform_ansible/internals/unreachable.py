"""Keeps an unreachable host from ending the playbook for the others, which no setting of Ansible's can do.

Ansible ends the playbook when a whole batch is unreachable, and fails every host when one is unreachable under
any_errors_fatal or run_once. If any of this stops working, the other hosts do not finish, and the run fails.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.executor import task_queue_manager
from ansible.plugins.strategy import StrategyBase

from . import around
from .callbacks import uuid

# The hosts that were unreachable in an earlier batch. They are left out of the later plays.
gone: set[str] = set()
# The tasks that we, and not the user, have told to ignore an unreachable delegate.
forgiving: set[str] = set()
# The task on which each host has just been unreachable, as the callback got it.
_latest: dict[str, Any] = {}


def note(host: str, task: Any) -> None:
    _latest[host] = task


def install(whatever_the_play_says: bool) -> None:
    @around(task_queue_manager.TaskQueueManager, "run")
    def _run_batch(run: Callable[..., int], queue: Any, play: Any) -> int:
        try:
            return _hide_unreachable(queue, run(queue, play=play))
        except task_queue_manager.AnsibleEndPlay as end:
            end.result = _hide_unreachable(queue, end.result)
            raise

    @around(StrategyBase, "__init__")
    def _start_strategy(start: Callable[..., None], strategy: Any, *args: Any, **kwargs: Any) -> None:
        start(strategy, *args, **kwargs)
        if hasattr(strategy, "_get_next_task_lockstep"):  # Only the linear strategy lets one host fail the others.
            _Lockstep(strategy, whatever_the_play_says)

    if whatever_the_play_says:

        @around(StrategyBase, "_queue_task")
        def _queue_task(
            queue_task: Callable[..., None], strategy: Any, host: Any, task: Any, *args: Any, **kwargs: Any
        ) -> None:
            # Otherwise Ansible takes the task's own host for unreachable.
            if task.delegate_to and not task.ignore_unreachable:
                task.ignore_unreachable = True
                forgiving.add(uuid(task))
            queue_task(strategy, host, task, *args, **kwargs)


def _hide_unreachable(queue: Any, result: int) -> int:
    gone.update(queue._unreachable_hosts)
    queue._unreachable_hosts.clear()
    if result == queue.RUN_UNREACHABLE_HOSTS:
        return int(queue.RUN_FAILED_HOSTS if queue._failed_hosts else queue.RUN_OK)
    return result


class _Lockstep:
    """Hides unreachable hosts' results from the linear strategy, and gives a run_once task to the next host."""

    def __init__(self, strategy: Any, whatever_the_play_says: bool) -> None:
        self._strategy, self._always = strategy, whatever_the_play_says
        self._step: list[tuple[Any, Any]] = []
        self._context: Any = None
        around(strategy, "_get_next_task_lockstep")(self._next_step)
        around(strategy, "_queue_task")(self._queue_task)
        around(strategy, "_process_pending_results")(self._process_results)

    def _next_step(self, next_step: Callable[..., Any], *args: Any) -> Any:
        self._step = next_step(*args)
        return self._step

    def _queue_task(self, queue_task: Callable[..., None], host: Any, task: Any, variables: Any, context: Any) -> None:
        self._context = context
        queue_task(host, task, variables, context)

    def _process_results(self, process: Callable[..., Any], iterator: Any, *args: Any, **kwargs: Any) -> Any:
        kept = []
        for result in process(iterator, *args, **kwargs):
            host = result.host if hasattr(result, "host") else result._host
            task = _latest.pop(host.name, None)
            if task is None or task.any_errors_fatal and not self._always:
                kept.append(result)
            elif task.run_once and (not task.ignore_unreachable or not task.delegate_to):
                self._queue_on_next_host(iterator, host, uuid(task))
        return kept

    def _queue_on_next_host(self, iterator: Any, unreachable: Any, task_id: str) -> None:
        strategy = self._strategy
        self._step = [
            (host, task) for host, task in self._step if host != unreachable and task and uuid(task) == task_id
        ]
        for host, task in self._step[:1]:
            variables = strategy._variable_manager.get_vars(
                play=iterator._play,
                host=host,
                task=task,
                _hosts=strategy._hosts_cache,
                _hosts_all=strategy._hosts_cache_all,
            )
            strategy.add_tqm_variables(variables, play=iterator._play)
            strategy._queue_task(host, task, variables, self._context)
