"""Learns at once that a handler was notified, and notifies one again.

The public v2_playbook_on_notify comes only at the flush, which a failure before it keeps a host from reaching.
handlers.py checks the effect: it must not hear of a notification only at the flush.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from ansible.executor.play_iterator import PlayIterator
from ansible.playbook.handler import Handler
from ansible.playbook.helpers import load_list_of_blocks
from ansible.playbook.task_include import TaskInclude
from ansible.template import Templar

from . import around
from .callbacks import uuid


class Listener(Protocol):
    def notified(self, host: str, handler: Any) -> None: ...

    def notified_by_name(self, host: str, name: str) -> None:
        """From ansible-core 2.15, a task's notification stays a name or a topic until the flush."""

    def runs_once(self, handler: Any) -> None:
        """The handler that was just queued runs for all the hosts that notified it."""


def install(listener: Listener) -> None:
    @around(Handler, "notify_host")
    def _notify_host(notify_host: Callable[..., Any], handler: Any, host: Any) -> Any:
        listener.notified(host.name, handler)
        return notify_host(handler, host)

    if hasattr(PlayIterator, "add_notification"):

        @around(PlayIterator, "add_notification")
        def _add_notification(add: Callable[..., None], iterator: Any, hostname: str, notification: str) -> None:
            listener.notified_by_name(hostname, notification)
            add(iterator, hostname, notification)

    if hasattr(Handler, "clear_hosts"):

        @around(Handler, "clear_hosts")
        def _clear_hosts(clear_hosts: Callable[[Any], None], handler: Any) -> None:
            listener.runs_once(handler)
            clear_hosts(handler)


def notify(handler: Any, host: Any) -> None:
    """Make a handler run on a host at its next flush."""
    handler.notify_host(host)


def is_handler(task: Any) -> bool:
    return isinstance(task, Handler)


def is_include(task: Any) -> bool:
    return isinstance(task, TaskInclude)


def handlers_of(play: Any, started: bool) -> list[Any]:
    """Return a play's handlers in the order in which they run. Until it has started, those of its roles are apart."""
    blocks = play.handlers if started else play.compile_roles_handlers() + play.handlers
    return [handler for block in blocks for handler in block.block if is_handler(handler)]


def add_last_task(play: Any) -> str:
    """Give a play that is starting a task that does nothing, just before its last flush, and return the task's ID."""
    written = [{"block": [{"meta": "noop"}], "tags": ["always"]}]
    blocks = load_list_of_blocks(written, play, variable_manager=play.get_variable_manager(), loader=play.get_loader())
    task = blocks[0].block[0]
    task.implicit = True  # The user's callbacks do not see it.
    # Tags may leave the whole play out, and ansible-core 2.14 would run an implicit task even then.
    if task.evaluate_tags(play.only_tags, play.skip_tags, play.get_variable_manager().get_vars(play=play)):
        play.post_tasks = [*play.post_tasks, *blocks]
    return uuid(task)


def templated(text: str, task: Any, variables: dict[str, Any]) -> Any:
    return Templar(loader=task.get_loader(), variables=variables).template(text)
