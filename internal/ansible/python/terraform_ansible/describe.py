"""Turns a task and its result into text for people."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .internals import callbacks
from .outputs import plain
from .run import MANIFEST

_FIELD_LIMIT = 128 << 10
_TOTAL_LIMIT = 1 << 20
_TRACEBACK = "Traceback (most recent call last)"
_REPEATED = {"stdout_lines", "stderr_lines", "invocation", "exception", "diff", "changed", "failed", "skipped"}


def cut(text: str, limit: int = _TOTAL_LIMIT) -> str:
    """Keep both ends. The provider hides what stands next to the mark, which could be part of a secret."""
    if len(text) <= limit:
        return text
    return text[: limit // 2] + str(MANIFEST["cut_mark"]) + text[-limit // 2 :]


def task(task: Any) -> dict[str, str]:
    """Return the fields by which an event names a task."""
    return {"id": callbacks.uuid(task), "name": cut(task.get_name().strip(), 16384), "path": task.get_path() or ""}


def action(task: Any) -> str:
    return short_action(task.action)


def short_action(name: str) -> str:
    """Return an action's name without the prefix that Ansible's own actions may have."""
    return str(name).removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")


def diff_sides(diff: Any) -> list[str]:
    """Return all the text on both sides of a diff, for the provider to look for secrets in."""
    diff = plain(diff)
    if isinstance(diff, (dict, list)):
        return [text for part in (diff.values() if isinstance(diff, dict) else diff) for text in diff_sides(part)]
    return [cut(str(diff))]


def item_cause(item: Mapping[str, Any]) -> str:
    """Say why an item of a loop failed."""
    return _label(item) + cause(item)


def cause(result: Mapping[str, Any], failed_items: Sequence[str] = ()) -> str:
    """Say why a task failed. failed_items holds the causes for the items of its loop."""
    if "censored" in result:
        return "no_log hides the cause"
    if failed_items:
        return cut("\n".join(failed_items))

    message, errors, output = (_text(result, *keys) for keys in (["msg"], ["stderr", "module_stderr"], ["stdout"]))
    message = message.removeprefix("Task failed: ")
    crash = errors + "\n" + _text(result, "module_stdout")
    if "module_stdout" in result:
        if _TRACEBACK in crash:
            lines = crash[crash.rindex(_TRACEBACK) :].splitlines()[1:]
            return "the module crashed: " + next((line for line in lines if line[:1].strip()), "")
        return "\n".join(filter(None, [message.partition("\n")[0], *_without_noise(crash)]))
    if result.get("rc") and (not message or "non-zero return code" in message):
        return f"exit status {result['rc']}: {_tail(errors, output)}"
    if result.get("failed_when_result") is True and not message:
        message = "the failed_when condition is true"
    message = message or _text(result, "reason", "message", "failures") or "the task gave no reason"
    return message if errors in message else f"{message}\n{errors}"


def detail(result: Mapping[str, Any]) -> str:
    """Return the whole result, for the log."""
    shown = {key: value for key, value in result.items() if key not in _REPEATED and not callbacks.is_private_key(str(key))}
    if list(shown) == ["msg"] and isinstance(shown["msg"], str):
        return cut(shown["msg"])
    text = json.dumps(_cut_fields(plain(shown)), indent=2, ensure_ascii=False) if shown else ""
    return cut(text.replace(json.dumps(MANIFEST["cut_mark"], ensure_ascii=False)[1:-1], MANIFEST["cut_mark"]))


def _cut_fields(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _cut_fields(item) for key, item in value.items() if key not in ("stdout_lines", "stderr_lines")}
    if isinstance(value, list):
        return [_cut_fields(item) for item in value]
    return cut(value, _FIELD_LIMIT) if isinstance(value, str) else value


def _text(result: Mapping[str, Any], *keys: str) -> str:
    value = plain(next((result[key] for key in keys if result.get(key)), ""))
    # Line breaks alone are trimmed: a secret that ends in a space must still be found.
    return cut(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), _FIELD_LIMIT).strip("\r\n")


def _tail(errors: str, output: str) -> str:
    return "\n".join(_without_noise(errors)) or output or "the command printed nothing"


def _without_noise(text: str) -> list[str]:
    """Leave out what ssh itself says when a terminal closes."""
    lines = text.splitlines()
    return [line for line in lines if line.strip() and not ("onnection to " in line and line.endswith(" closed."))]


def _label(item: Mapping[str, Any]) -> str:
    label = callbacks.item_label(item)
    return "" if "censored" in item or label is None else f"item {cut(json.dumps(plain(label), ensure_ascii=False), 16384)}: "
