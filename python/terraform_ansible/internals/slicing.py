"""Shows slices.py a playbook's plays and tasks before they run, and lets the provider decide whether a play starts.

Under --syntax-check there are no callbacks, and no callback can keep a play from running or a playbook from ending.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ansible.errors import AnsibleError
from ansible.executor.playbook_executor import PlaybookExecutor
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.playbook.block import Block
from ansible.playbook.helpers import load_list_of_blocks
from ansible.playbook.play import Play
from ansible.plugins.strategy import StrategyBase

from . import around, plays, require, unsupported


def while_checking_syntax(take_play: Callable[[Any, Any], None], finish: Callable[[Any], None]) -> None:
    """take_play gets the inventory and each play, once its keywords are templated. finish then gets the inventory."""

    @around(PlaybookExecutor, "run")
    def _run(run: Callable[[Any], Any], executor: Any) -> Any:
        require(executor, "_inventory")

        @around(Play, "post_validate")
        def _post_validate(validate: Callable[..., Any], play: Any, *args: Any) -> None:
            validate(play, *args)
            take_play(executor._inventory, play)

        result = run(executor)
        finish(executor._inventory)
        return result


def tasks_of(play: Any) -> Iterator[Any]:
    """Yield the tasks that the tags select, and the handlers, also from the includes that can be loaded now."""
    opened: set[str] = set()

    def walk(entries: Iterable[Any], tagged: bool) -> Iterator[Any]:
        for entry in entries:
            if isinstance(entry, Block):
                yield from walk([*entry.block, *entry.rescue, *entry.always], tagged)
            elif not tagged or _may_be_selected(play, entry):
                yield entry
                # An include that is in a cycle is loaded once.
                if entry.get_path() + str(entry.args) not in opened:
                    opened.add(entry.get_path() + str(entry.args))
                    yield from walk(_included(play, entry), tagged)

    yield from walk(play.compile(), tagged=True)
    yield from walk([*play.compile_roles_handlers(), *play.handlers], tagged=False)


def _may_be_selected(play: Any, task: Any) -> bool:
    try:
        return bool(task.evaluate_tags(play.only_tags, play.skip_tags, all_vars=play.get_vars()))
    except AnsibleError:
        return True


def _included(play: Any, task: Any) -> list[Any]:
    """Return the blocks of include_role or include_tasks. What does not load yet is checked when it runs."""
    action, loader, variables = str(task.action).rpartition(".")[2], play.get_loader(), play.get_variable_manager()
    if "{" in "".join(str(value) for name, value in task.args.items() if name != "apply"):
        return []
    with contextlib.suppress(AnsibleError):
        if action == "include_role":
            return list(task.get_block_list(play=play, variable_manager=variables, loader=loader)[0])
        if action == "include_tasks":
            beside = os.path.dirname(task.get_path().rpartition(":")[0])
            path = loader.path_dwim_relative_stack([beside, *task.get_search_path()], "tasks", task.args["_raw_params"])
            data, parent = loader.load_from_file(path), task.build_parent_block()
            return list(load_list_of_blocks(data, play, parent, task._role, variable_manager=variables, loader=loader))
    return []


def before_each_task(check: Callable[[Any], None]) -> None:
    @around(StrategyBase, "_queue_task")
    def _queue_task(
        queue_task: Callable[..., None], strategy: Any, host: Any, task: Any, *args: Any, **kwargs: Any
    ) -> None:
        check(task)
        queue_task(strategy, host, task, *args, **kwargs)

    @around(StrategyBase, "_execute_meta")
    def _execute_meta(execute: Callable[..., Any], strategy: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
        check(task)
        return execute(strategy, task, *args, **kwargs)


def before_each_play(may_start: Callable[[Any, list[Any], int, int], bool]) -> None:
    """may_start gets a play, its hosts, and how many hosts of the play before did not fail in it and how many did."""
    batch: list[Any] = []
    counts = [0, 0]
    allowed: list[Any] = []

    @around(PlaybookExecutor, "_get_serialized_batches")
    def _get_batches(get_batches: Callable[..., list[list[Any]]], executor: Any, play: Any) -> list[list[Any]]:
        nonlocal batch
        batch = [host for hosts in get_batches(executor, play) for host in hosts]
        allowed[:] = [play] if may_start(play, batch, *counts) else []
        counts[:] = 0, 0
        return [batch] if allowed and batch else []

    @around(TaskQueueManager, "run")
    def _run_batch(run: Callable[..., int], queue: Any, play: Any) -> int:
        if not any(play is other for other in allowed):
            unsupported("a play started without waiting for the other slices")
        before = plays.current.failed()
        result = run(queue, play=play)
        failed = len(plays.current.failed() - before)
        counts[:] = len(batch) - failed, failed
        # Ansible ends the playbook if as many hosts failed as the batch is long. Those of other slices count too.
        batch.append(None)
        return result
