"""What the callback needs of tasks, results and its own base class, for which Ansible has no public names."""

from __future__ import annotations

import re
import types
from collections.abc import Mapping
from typing import Any

from . import masking


def parts(result: Any) -> tuple[Any, Any, dict[str, Any]]:
    """Return a result's host, task and data. ansible-core 2.19 made them public."""
    if not hasattr(result, "host"):
        return result._host, result._task, result._result
    is_masked = masking.IS_ON and not isinstance(result, types.SimpleNamespace)
    return result.host, result.task, masking.unmasked(result) if is_masked else result.result


def loop_items(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the results of a loop's items. Any task may have something else under that key."""
    items = data.get("results")
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def skipped_result(result_or_host: Any, task: Any = None, _: Any = None) -> Any:
    """For a meta task that it skips, ansible-core 2.21.0 passes the parts of a result instead of one."""
    if task is None:
        return result_or_host
    return types.SimpleNamespace(host=result_or_host, task=task, result={"skipped": True})


def uuid(task_or_play: Any) -> str:
    """Ansible copies tasks and plays freely, and only this stays the same."""
    return str(task_or_play._uuid)


def source(task_or_play: Any) -> Mapping[str, Any]:
    """Return a task or a play as it is written. Ansible replaces templated names in the object itself."""
    written = task_or_play._ds if hasattr(task_or_play, "_ds") else None
    return written if isinstance(written, Mapping) else {}


def registered(task: Any, whole: bool = False) -> list[str]:
    """Return the variables that a task registers. From 2.21, some may hold only a part of its result."""
    if not isinstance(task.register, Mapping):
        return [str(task.register)] if task.register else []
    return [str(name) for name, value in task.register.items() if not whole or re.fullmatch(r"_task\.\w*result", value)]


def role_name(task: Any) -> str:
    return str(task._role.get_name()) if task._role else ""


def is_no_log(task: Any, data: Mapping[str, Any]) -> bool:
    """A result under no_log has this key in place of its data. The task's own keyword covers a renamed key."""
    return "censored" in data or task.no_log is True


def item_label(item: Mapping[str, Any]) -> Any:
    """Return what loop_control.label, or else the loop's variable, calls an item."""
    return item.get("_ansible_item_label", item.get(item.get("ansible_loop_var", "item")))


def is_private_key(name: str) -> bool:
    """Tell whether a key of a result is Ansible's own, and no part of what the module returned."""
    return name.startswith("_ansible")


def printed(callback: Any, task: Any, data: dict[str, Any]) -> dict[str, Any] | None:
    """Return the result of a task that succeeded as Ansible would print it, or None if it would not."""
    wanted = callback._display.verbosity or data.get("_ansible_verbose_always")
    if not wanted or data.get("_ansible_verbose_override") or "results" in data and task.loop:
        return None
    shown = dict(data)
    callback._clean_results(shown, task.action)
    return shown


def print_warnings(callback: Any, data: dict[str, Any]) -> None:
    """A module's warnings are the stdout callback's to print."""
    callback._handle_warnings(data)


def unified_diff(callback: Any, diff: Any) -> str:
    return str(callback._get_diff(diff))
