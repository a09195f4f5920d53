"""Sends what happens in the run to the provider, as events."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

from ansible.plugins.callback import CallbackBase

from terraform_ansible import check_mode, connection, describe, handlers, outputs, reads, schedule, secret_values
from terraform_ansible.internals import callbacks, plays, unreachable, unsupported
from terraform_ansible.run import MANIFEST, abort, emit

_MOST_FAILED_ITEMS = 100


def _ends_the_run_on_error(method: Callable[..., None]) -> Callable[..., None]:
    """Ansible makes an exception in a callback a warning, and the run would go on without its event."""

    @functools.wraps(method)
    def guarded(*args: Any, **kwargs: Any) -> None:
        try:
            secret_values.report_registered()
            method(*args, **kwargs)
        except Exception as error:
            unsupported(f"its callback {method.__name__} failed with {type(error).__name__}: {error}")

    return guarded


@contextlib.contextmanager
def _showing(host: Any, task: Any) -> Iterator[None]:
    """Text for people is no evidence, so a result that is hard to show does not end the run."""
    try:
        yield
    except Exception as error:
        emit(
            "TaskNote",
            host=host.name,
            message=f"its result cannot be shown ({type(error).__name__})",
            **describe.task(task),
        )


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate" if MANIFEST["native_output"] else "stdout"
    CALLBACK_NAME = "terraform_events"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.wants_implicit_tasks = True
        # By host: its counts at its last result, and what the items of the loop that it is in have done.
        self._counts: dict[str, dict[str, int]] = {}
        self._failed_items: dict[str, list[str]] = {}
        self._changed_items: set[str] = set()
        self._check_mode = check_mode.Skips()

    @_ends_the_run_on_error
    def v2_playbook_on_start(self, playbook: Any) -> None:
        schedule.current.start_playbook(playbook)

    @_ends_the_run_on_error
    def v2_playbook_on_play_start(self, play: Any) -> None:
        _stop_if_told()
        connection.start_batch()
        schedule.current.start_batch(play)

    @_ends_the_run_on_error
    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        _stop_if_told()

    @_ends_the_run_on_error
    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        _stop_if_told()

    @_ends_the_run_on_error
    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        connection.prepare_worker(host, task)
        reads.task_started(host, task)
        emit("TaskStarted", host=host.name, **describe.task(task))

    @_ends_the_run_on_error
    def v2_runner_on_ok(self, result: Any) -> None:
        host, task, data = callbacks.parts(result)
        items = [data, *callbacks.loop_items(data)]
        outputs.flush(host.name, task, hidden=any(callbacks.is_no_log(task, item) for item in items))
        self._report(host, task, data, "changed" if data.get("changed") else "ok")
        if describe.action(task) == "pause" and task.args.get("seconds") is None and task.args.get("minutes") is None:
            abort(
                f'the task "{task.get_name()}" ({task.get_path()}) pauses for an answer, and nobody can give one; '
                "give it seconds or minutes, or pass the value in extra_vars and skip the task"
            )

    @_ends_the_run_on_error
    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        host, task, data = callbacks.parts(result)
        status = "ignored" if ignore_errors else "rescued" if self._added_to(host, "rescued") else "failed"
        self._report(host, task, data, status)

    @_ends_the_run_on_error
    def v2_runner_on_unreachable(self, result: Any) -> None:
        host, task, data = callbacks.parts(result)
        unreachable.note(host.name, task)
        is_ignored = not self._added_to(host, "unreachable")
        user_ignores_it = is_ignored and callbacks.uuid(task) not in unreachable.forgiving
        unreached = "" if user_ignores_it else str(task.delegate_to or host.name)
        if MANIFEST["on_unreachable"] == "skip_if_gone" and is_ignored and not user_ignores_it:
            unreached = _gone_delegate(host.name, task, describe.cause(task, data))
        self._report(host, task, data, "ignored" if is_ignored else "unreachable", unreached=unreached)

    @_ends_the_run_on_error
    def v2_runner_on_skipped(self, *arguments: Any) -> None:
        host, task, data = callbacks.parts(callbacks.skipped_result(*arguments))
        outputs.flush(host.name, task, hidden=False)
        self._check_mode.note(host.name, task, data)
        self._report(host, task, data, "skipped")

    @_ends_the_run_on_error
    def v2_runner_item_on_skipped(self, result: Any) -> None:
        host, task, data = callbacks.parts(result)
        self._check_mode.note(host.name, task, data)

    @_ends_the_run_on_error
    def v2_runner_item_on_ok(self, result: Any) -> None:
        host, task, data = callbacks.parts(result)
        if data.get("changed"):
            self._changed_items.add(host.name)
        with _showing(host, task):
            if shown := self._shown(task, data):
                emit("TaskNote", host=host.name, detail=shown, **describe.task(task))

    @_ends_the_run_on_error
    def v2_runner_item_on_failed(self, result: Any) -> None:
        """From ansible-core 2.21, the loop's own result no longer says which items failed."""
        host, task, data = callbacks.parts(result)
        causes = self._failed_items.setdefault(host.name, [])
        if len(causes) < _MOST_FAILED_ITEMS:
            with _showing(host, task):
                causes.append(describe.item_cause(task, data))

    @_ends_the_run_on_error
    def v2_runner_retry(self, result: Any) -> None:
        host, task, data = callbacks.parts(result)
        emit(
            "TaskNote",
            host=host.name,
            message=f"attempt {data.get('attempts', '?')} failed, retrying",
            **describe.task(task),
        )

    @_ends_the_run_on_error
    def v2_on_file_diff(self, result: Any) -> None:
        host, task, data = callbacks.parts(result)
        with _showing(host, task):
            for item in callbacks.loop_items(data) or [data]:
                if item.get("diff") and item.get("changed"):
                    self._report_diffs(host, task, item)

    @_ends_the_run_on_error
    def v2_playbook_on_vars_prompt(
        self, varname: str, private: bool = True, prompt: Any = None, encrypt: Any = None, confirm: bool = False,
        salt_size: Any = None, salt: Any = None, default: Any = None, unsafe: Any = None,
    ) -> None:  # fmt: skip
        if default is None:
            abort(f'vars_prompt asks for "{varname}", and nobody can answer; set it in extra_vars or secret_vars')

    @_ends_the_run_on_error
    def v2_playbook_on_stats(self, stats: Any) -> None:
        outputs.check_none_missed(stats.custom)
        schedule.current.end_playbook(stats)

    def _added_to(self, host: Any, count: str) -> bool:
        """Tell whether the latest result has added to one of its host's counts in the recap."""
        return plays.current.counts(host.name)[count] > self._counts.get(host.name, {}).get(count, 0)

    def _report_diffs(self, host: Any, task: Any, item: dict[str, Any]) -> None:
        sides = describe.diff_sides(item["diff"])
        for diff in item["diff"] if isinstance(item["diff"], list) else [item["diff"]]:
            if detail := describe.changed_lines(callbacks.unified_diff(self, diff)):
                file = describe.changed_file(task, item, diff)
                emit("TaskDiff", host=host.name, file=file, lines=detail, sides=sides, **describe.task(task))

    def _shown(self, task: Any, data: dict[str, Any]) -> str:
        """Return the result of a task that succeeded, if Ansible would print it."""
        if describe.action(task) == "set_stats":  # Its result repeats the outputs, which may be sensitive.
            return ""
        printed = callbacks.printed(self, task, data)
        return "" if printed is None else describe.detail(printed)

    def _report(self, host: Any, task: Any, data: dict[str, Any], status: str, unreached: str = "") -> None:
        failed_items = self._failed_items.pop(host.name, [])
        changed_items = host.name in self._changed_items
        self._changed_items.discard(host.name)
        reads.task_ended(host, task, data)
        message = detail = ""
        with _showing(host, task):
            if status in ("ok", "changed"):
                detail = self._shown(task, data)
            elif status != "skipped":
                message = describe.cause(task, data, failed_items)
                whole = describe.detail(data)
                detail = "" if whole.strip() == message.strip() else whole
            if not MANIFEST["native_output"]:
                callbacks.print_warnings(self, dict(data))
        handlers.pending.ended(host, task, status, message, changed_items)
        counts = self._counts[host.name] = plays.current.counts(host.name)
        emit(
            "TaskEnded", host=host.name, status=status, message=message, detail=detail, counts=counts,
            unreached=unreached, action=describe.action(task), may_run=self._check_mode.task_ended(host.name, task),
            **describe.task(task),
        )  # fmt: skip


def _gone_delegate(host: str, task: Any, cause: str) -> str:
    """Name the delegate that a teardown passes over, or end the run: the tasks that follow may rely on this one."""
    delegates = connection.unreached_delegates(host, task) or {str(task.delegate_to): "nothing shows that it is gone"}
    for name, why_not_gone in delegates.items():
        if why_not_gone or name not in schedule.current.hosts:
            abort(
                f'the task "{task.get_name()}" ({task.get_path()}) of {host} could not reach {name}, '
                f"which is not gone: {why_not_gone or 'it is not one of the hosts that leave'}\n{cause}"
            )
    return min(delegates)


def _stop_if_told() -> None:
    """The controller stops a run between tasks when a host's key has changed."""
    if os.path.lexists(MANIFEST["stop_file"]):
        raise SystemExit(1)
