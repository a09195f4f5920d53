"""Sends what happens in the run to the provider, as events."""

from __future__ import annotations

import os
from typing import Any

from ansible.plugins.callback import CallbackBase

from terraform_ansible import connection, describe, outputs, reads
from terraform_ansible.run import MANIFEST, abort, emit
from terraform_ansible.schedule import current


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate" if MANIFEST["native_output"] else "stdout"
    CALLBACK_NAME = "terraform_events"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._counts: dict[str, dict[str, int]] = {}

    def v2_playbook_on_start(self, playbook: Any) -> None:
        current.last_play = next(reversed(playbook.get_plays()), None)
        emit("inventory", hosts=current.hosts(), groups=current.groups())

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._stop_if_told()
        patterns = play.hosts if isinstance(play.hosts, list) else [play.hosts]
        emit("play", name=play.get_name().strip(), hosts=current.batch(play), pattern=",".join(map(str, patterns)))

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._stop_if_told()

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self._stop_if_told()

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        connection.prepare_worker(host, task)
        emit("task", host=host.name, **_identity(task))

    def v2_runner_on_ok(self, result: Any) -> None:
        host, task, data = _parts(result)
        items = [data, *(item for item in data.get("results") or [] if isinstance(item, dict))]
        outputs.flush(task, hidden=any("censored" in item for item in items))
        for item in items:
            reads.note_result(host, task, item)
        self._report(result, "changed" if data.get("changed") else "ok")
        if _action(task) == "pause" and task.args.get("seconds") is None and task.args.get("minutes") is None:
            abort(
                f'the task "{task.get_name()}" ({task.get_path()}) pauses for an answer, and nobody can give one; '
                "give it seconds or minutes, or pass the value in extra_vars and skip the task"
            )

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._report(result, "ignored" if ignore_errors else "rescued" if self._rose(result, "rescued") else "failed")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._report(result, "unreachable" if self._rose(result, "unreachable") else "ignored")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._report(result, "skipped")

    def v2_runner_item_on_ok(self, result: Any) -> None:
        host, task, data = _parts(result)
        if shown := self._shown(task, data):
            emit("note", host=host.name, detail=shown, **_identity(task))

    def v2_runner_retry(self, result: Any) -> None:
        host, task, data = _parts(result)
        emit("note", host=host.name, message=f"attempt {data.get('attempts', '?')} failed, retrying", **_identity(task))

    def v2_on_file_diff(self, result: Any) -> None:
        host, task, data = _parts(result)
        for item in data.get("results") or [data]:
            if isinstance(item, dict) and item.get("diff") and item.get("changed"):
                emit("diff", host=host.name, detail=describe.cut(self._get_diff(item["diff"])), **_identity(task))

    def v2_playbook_on_vars_prompt(
        self, varname: str, private: bool = True, prompt: Any = None, encrypt: Any = None, confirm: bool = False,
        salt_size: Any = None, salt: Any = None, default: Any = None, unsafe: Any = None,
    ) -> None:  # fmt: skip
        if default is None:
            abort(f'vars_prompt asks for "{varname}", and nobody can answer; set it in extra_vars or secret_vars')

    def v2_playbook_on_stats(self, stats: Any) -> None:
        emit("recap", hosts=current.finished(), totals={host: current.counts(host) for host in stats.processed})

    def _stop_if_told(self) -> None:
        """The provider stops a run between tasks when a host's key has changed."""
        if os.path.lexists(MANIFEST["stop_file"]):
            raise SystemExit(1)

    def _rose(self, result: Any, count: str) -> bool:
        host = _parts(result)[0].name
        return current.counts(host)[count] > self._counts.get(host, {}).get(count, 0)

    def _shown(self, task: Any, data: dict[str, Any]) -> str:
        """Return the result of a task that succeeded, if Ansible would print it."""
        if _action(task) == "set_stats":  # Its result repeats the outputs, which may be sensitive.
            return ""
        wanted = self._display.verbosity or data.get("_ansible_verbose_always")
        if not wanted or data.get("_ansible_verbose_override") or "results" in data and task.loop:
            return ""
        shown = dict(data)
        self._clean_results(shown, task.action)
        return describe.detail(shown)

    def _report(self, result: Any, status: str) -> None:
        host, task, data = _parts(result)
        if not MANIFEST["native_output"]:
            self._handle_warnings(data)
        if status in ("ok", "changed", "skipped"):
            message, detail = "", "" if status == "skipped" else self._shown(task, data)
        else:
            message, detail = describe.cause(data), describe.detail(data)
            detail = "" if detail.strip() == message.strip() else detail
        counts = self._counts[host.name] = current.counts(host.name)
        emit(
            "result", host=host.name, status=status, message=message, detail=detail, counts=counts,
            action=_action(task), **_identity(task),
        )  # fmt: skip


def _parts(result: Any) -> tuple[Any, Any, dict[str, Any]]:
    if hasattr(result, "result"):  # ansible-core 2.19 made these public.
        return result.host, result.task, result.result
    return result._host, result._task, result._result


def _action(task: Any) -> str:
    return str(task.action).removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")


def _identity(task: Any) -> dict[str, str]:
    return {"id": task._uuid, "name": describe.cut(task.get_name().strip(), 16384), "path": task.get_path() or ""}
