"""Turns a task and its result into text for people."""

from __future__ import annotations

import json
import re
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


def changed_lines(unified_diff: str) -> str:
    """Return a diff without the two lines that name its files, of which one is often a temporary file."""
    return cut(re.sub(r"\A--- before.*\n\+\+\+ after.*\n", "", unified_diff).strip("\n"))


def changed_file(task: Any, result: Mapping[str, Any], diff: Any) -> str:
    """Return the name that a changed file has on its host."""
    header = str(diff.get("before_header") or "") if isinstance(diff, Mapping) else ""
    arguments = (result.get("invocation") or {}).get("module_args") or result.get("invocation") or {}
    named = [source.get(key) for source in (result, arguments, task.args) for key in ("dest", "path")]
    return header.removesuffix(" (content)") or next((name for name in named if isinstance(name, str)), "")


def item_cause(task: Any, item: Mapping[str, Any]) -> str:
    """Say why an item of a loop failed."""
    return _label(item) + cause(task, item)


def cause(task: Any, result: Mapping[str, Any], failed_items: Sequence[str] = ()) -> str:
    """Say why a task failed. failed_items holds the causes for the items of its loop."""
    if "censored" in result:
        return "no_log hides the cause"
    if failed_items:
        return cut("\n".join(failed_items))
    own = _modules_cause(result)
    if task.until and "attempts" in result:
        tries = int(result["attempts"]) + 1  # Ansible counts the retries alone.
        return f"until was still false after {tries} tries: {_condition(task.until)}\nthe last try: {own}"
    if result.get("failed_when_result") is True:
        return f"failed_when is true: {_condition(task.failed_when)}\nthe task itself: {own}"
    return own


def _condition(conditions: Any) -> str:
    return " and ".join(map(str, conditions)) if isinstance(conditions, list) else str(conditions)


def _modules_cause(result: Mapping[str, Any]) -> str:
    message, errors, output = (_text(result, *keys) for keys in (["msg"], ["stderr", "module_stderr"], ["stdout"]))
    message = message.removeprefix("Task failed: ")
    crash = errors + "\n" + _text(result, "module_stdout")
    if "module_stdout" in result:
        if _TRACEBACK in crash:
            lines = crash[crash.rindex(_TRACEBACK) :].splitlines()[1:]
            return "the module crashed: " + next((line for line in lines if line[:1].strip()), "")
        return "\n".join(filter(None, [message.partition("\n")[0], *_without_noise(crash)]))
    if "rc" in result and (not message or "non-zero return code" in message or "failed_when" in message):
        return f"exit status {result['rc']}: {_tail(errors, output)}"
    if "assertion" in result:
        return f"{message}\nthis is false: {_text(result, 'assertion') or 'false'}"
    if "url" in result and "status" in result:
        return f"{_text(result, 'url')}: {message}\n{_text(result, 'content', 'json')}".strip()
    if message.startswith("Timeout") and result.get("elapsed"):
        message += f" (after {result['elapsed']} s)"
    message = message or _text(result, "reason", "message", "failures") or "the task gave no reason"
    return message if errors in message else f"{message}\n{errors}"


def detail(result: Mapping[str, Any]) -> str:
    """Return the whole result, for the log."""
    shown = {
        key: value for key, value in result.items() if key not in _REPEATED and not callbacks.is_private_key(str(key))
    }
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
    return (
        ""
        if "censored" in item or label is None
        else f"item {cut(json.dumps(plain(label), ensure_ascii=False), 16384)}: "
    )
