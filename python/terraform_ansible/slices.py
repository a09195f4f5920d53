"""What a run that is split over several controllers refuses, and how its slices start each play together."""

from __future__ import annotations

import json
import socket
from collections.abc import Iterable
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE
from ansible.plugins.loader import action_loader

from . import describe
from .internals import plays, settings, slicing
from .run import MANIFEST, abort, emit

# What each would do in slices.
_EFFECTS = {
    "serial": "each slice would take its own batches",
    "max_fail_percentage": "each slice would count only its own hosts",
    "any_errors_fatal": "a failure would stop only its own slice",
    "run_once": "it would run once in each slice",
    "throttle": "each slice would have its own limit",
    "add_host": "the host would exist in one slice only",
    "group_by": "the group would hold one slice's hosts only",
    "meta: refresh_inventory": "a new host would be in no slice",
    "meta: end_play": "it would end the play in one slice only",
    "meta: end_batch": "it would end the batch in one slice only",
    "--start-at-task": "a slice with no host in that play would never start",
    "a play on localhost": "it would run once in each slice",
}
_MOST_SHOWN = 10


def install() -> None:
    if not MANIFEST["sliced"]:
        return
    if MANIFEST["slices_socket"]:
        slicing.before_each_play(_await_play)
        # An include whose name is a template is seen only now.
        slicing.before_each_task(lambda task: _refuse(task_faults(task)))
    else:
        _list_hosts()


def _list_hosts() -> None:
    """Tell the provider the hosts that it is to split, unless the playbook cannot be sliced."""
    faults = _describe(["--start-at-task"] if settings.argument("start_at_task") else [], "extra_args", None)

    def take_play(inventory: Any, play: Any) -> None:
        hosts = inventory.get_hosts(play.hosts)
        emit("ListedPlay", hosts=[host.name for host in hosts])
        if hosts:
            inherited = _keywords(play)
            faults.extend(play_faults(play, hosts))
            faults.extend(fault for task in slicing.tasks_of(play) for fault in task_faults(task, inherited))

    def finish(inventory: Any) -> None:
        _refuse(faults)
        emit("ListedHosts", hosts=[host.name for host in inventory.get_hosts("all")], groups=sorted(inventory.groups))

    slicing.while_checking_syntax(take_play, finish)


def _await_play(play: Any, hosts: list[Any], ok_before: int, failed_before: int) -> bool:
    """Wait until all slices have come to this play, and tell whether to run it. The counts are of the play before."""
    if hosts:
        _refuse(play_faults(play, hosts))
    failed = plays.current.failed()
    names = [host.name for host in hosts if host.name not in failed]
    reached = {"name": play.get_name().strip(), "pattern": ",".join(_patterns(play)), "hosts": names}
    emit("PlayReached", play=reached, ok_before=ok_before, failed_before=failed_before)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(MANIFEST["slices_socket"])
        with connection.makefile() as replies:
            reply = replies.readline()
    if not reply:
        abort("this slice got no answer from the provider")
    return bool(json.loads(reply))


def _patterns(play: Any) -> list[str]:
    return [str(pattern) for pattern in (play.hosts if isinstance(play.hosts, list) else [play.hosts])]


def play_faults(play: Any, hosts: list[Any]) -> list[str]:
    """Name what a play's own keywords and hosts cannot do in slices. Ansible has templated them."""
    found = []
    if any(host.implicit for host in hosts) or ",".join(_patterns(play)) in constants.LOCALHOST:
        found.append("a play on localhost")
    if any(str(size).strip() not in ("0", "-1", "100%") for size in play.serial or []):
        found.append("serial")
    if play.max_fail_percentage is not None and float(play.max_fail_percentage) < 100:
        found.append("max_fail_percentage")
    return _describe([*found, *_keywords(play)], f'the play "{play.get_name().strip()}"', play.get_path())


def task_faults(task: Any, inherited: Iterable[str] = ()) -> list[str]:
    """Name what a task cannot do in slices, other than by the keywords that were named for its play."""
    found = [keyword for keyword in _keywords(task) if keyword not in inherited]
    action = describe.action(task)
    if action == "meta":
        action = f"meta: {task.args.get('_raw_params')}"
    if action in _EFFECTS:
        found.append(action)
    elif action != "pause" and _runs_once(task):  # Each slice may wait for itself.
        found.append(f"the action {action}")
    return _describe(found, f'the task "{task.get_name().strip()}"', task.get_path())


def _keywords(entry: Any) -> list[str]:
    """A template counts as set: its value may differ from host to host."""
    values = {keyword: getattr(entry, keyword) for keyword in ("any_errors_fatal", "run_once", "throttle")}
    return [keyword for keyword, value in values.items() if value and str(value).lower() not in BOOLEANS_FALSE]


def _runs_once(task: Any) -> bool:
    """Tell whether an action plugin asks to run for one host, on behalf of all."""
    if "{" in task.action:
        return False
    plugin = action_loader.get(task.action, class_only=True, collection_list=task.collections)
    return bool(getattr(plugin, "BYPASS_HOST_LOOP", False))


def _describe(found: list[str], what: str, path: str | None) -> list[str]:
    where = f"{what} ({path})" if path else what
    return [f"{name} in {where}: {_EFFECTS.get(name, _EFFECTS['run_once'])}" for name in found]


def _refuse(faults: list[str]) -> None:
    """End the run if there are any."""
    faults = list(dict.fromkeys(faults))
    if faults:
        more = [f"and {len(faults) - _MOST_SHOWN} more"] if len(faults) > _MOST_SHOWN else []
        lines = "".join(f"  {fault}\n" for fault in faults[:_MOST_SHOWN] + more)
        abort(
            f"slices would change what this playbook does:\n{lines}"
            "Move that to an ansible_run without slices, or remove slices."
        )
