"""Pending handlers: those that were notified on a host and have not run.

The provider hears of each at once, and gives those that are left to the next attempt or run. There, a handler is
notified again when the task that notified it is over, so that it runs at the same flush as it would have, and never
earlier. One that is carried over like this ends in one of three ways: it runs, tags leave it pending, or it is dropped
and named.
"""

from __future__ import annotations

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from . import handler_keys as keys
from .internals import notifications, settings, unsupported
from .internals.callbacks import registered, uuid
from .run import MANIFEST, emit

# Before ansible-core 2.19, "missing is changed" fails with the last of these.
_LACKS_A_VARIABLE = re.compile(r"is undefined|undefined variable|has no (attribute|element)|test expects a dictionary")


@dataclass(frozen=True)
class Notification:
    host: str
    play: str
    handler: str
    task: str
    name: str = field(compare=False)


@dataclass
class Host:
    """What is pending on one host during one batch."""

    # What Ansible has been notified of, by the handler's ID.
    notified: dict[str, list[Notification]] = field(default_factory=dict)
    # The key of the task that is running, if it notifies. A handler has the keys of the tasks that notified it.
    running: list[str] = field(default_factory=list)
    possible: list[Notification] = field(default_factory=list)
    seen_tasks: Counter[str] = field(default_factory=Counter)
    # A handler that is an include is done only when the tasks that it brought are.
    including: str | None = None
    failed: bool = False
    # By the key of a task that notifies, the variables in which it has registered its result.
    registered: dict[str, list[str]] = field(default_factory=dict)
    # These two tell a notification that comes only at the flush, which is too late.
    in_meta: bool = False
    saved_a_name: bool = False


class PendingHandlers:
    def __init__(self) -> None:
        self.enabled = False
        # By host, the notifications from earlier runs that are not restored yet.
        self._earlier: dict[str, list[Notification]] = defaultdict(list)
        # Those that this run has not notified again, restored or not.
        self._carried: set[Notification] = set()
        # By host, those that were restored in a play which then had no flush.
        self._unflushed: dict[str, list[Notification]] = defaultdict(list)
        # By the keys of a play and a handler in those, the IDs of the plays that may restore it.
        self._plays_for: dict[tuple[str, str], set[str]] = {}
        self._play_keys: dict[str, str] = {}
        self._play: Any = None
        self._hosts: dict[str, Host] = defaultdict(Host)
        self._known: tuple[int, list[Any], list[str]] = (-1, [], [])
        self._last_task = ""
        self._runs_once: set[str] = set()

    def enable(self, earlier: Iterable[Notification]) -> None:
        self.enabled = True
        for notification in earlier:
            self._earlier[notification.host].append(notification)
            self._carried.add(notification)

    def start_playbook(self, plays: list[Any]) -> None:
        """Find the play of each earlier notification.

        If that was renamed or lost the handler, any that has it will do.
        """
        play_keys = keys.of_plays(plays)
        self._play_keys = dict(zip(map(uuid, plays), play_keys))
        wanted = {(n.play, n.handler) for earlier in self._earlier.values() for n in earlier}
        defined = [keys.of_handlers(notifications.handlers_of(play, started=False)) for play in plays] if wanted else []
        for play, handler in wanted:
            # The handlers of a role that is included are not known yet, so then no play seems to have it.
            candidates = [i for i, handlers in enumerate(defined) if keys.closest(handler, handlers)] or range(
                len(plays)
            )
            alike = keys.closest(play, [play_keys[i] for i in candidates])
            self._plays_for[play, handler] = {uuid(plays[i]) for i in [candidates[j] for j in alike] or candidates}

    def start_batch(self, play: Any, batch: list[str]) -> None:
        self._play, self._hosts, self._known = play, defaultdict(Host), (-1, [], [])
        if any(self._waiting(host) for host in batch):
            self._last_task = notifications.add_last_task(play)

    def queued(self, name: str, task: Any, variables: dict[str, Any]) -> None:
        if not self.enabled:
            return
        host, is_top_handler = self._hosts[name], self._key(task) is not None
        host.in_meta = False
        if host.including and (is_top_handler or not notifications.is_handler(task)):
            self._handled([name], host.including)
        if notifications.is_handler(task):
            for notification in self._carried.intersection(host.notified.get(host.including or uuid(task), [])):
                for register in variables.keys() & host.registered.get(notification.task, []):
                    variables[register] = _as_changed(variables[register])
        if not task.notify:
            return
        if notifications.is_handler(task):
            host.running = [n.task for n in host.notified.get(host.including or uuid(task), [])]
        else:
            host.running = [keys.numbered(keys.of_task(task), host.seen_tasks)]
            host.registered[host.running[0]] = registered(task, whole=True)
        found = [handler for text in _notified_names(task, variables) for handler in self._listening(text)]
        host.possible = [n for handler in found for n in self._notifications(name, handler)]
        _send("MayNotify", host.possible, host=name)

    def notified_by_name(self, host: str, name: str) -> None:
        self._hosts[host].saved_a_name = True
        for handler in self._listening(name):
            self.notified(host, handler)

    def notified(self, name: str, handler: Any) -> None:
        host = self._hosts[name]
        if self._key(handler) is None or not host.running and uuid(handler) in host.notified:
            return  # At a flush, Ansible turns the names that it has saved into handlers.
        if host.in_meta and not host.saved_a_name:
            unsupported(f'the handler "{handler.get_name()}" was notified without our seeing it')
        known = host.notified.setdefault(uuid(handler), [])
        new = [n for n in self._notifications(name, handler) if n not in known]
        known += new
        self._carried.difference_update(self._notifications(name, handler))
        _send("Notified", new)

    def runs_once(self, handler: Any) -> None:
        self._runs_once.add(uuid(handler))

    def ended(
        self, ansible_host: Any, task: Any, status: str, message: str = "", changed_some_items: bool = False
    ) -> None:
        if not self.enabled:
            return
        name, host = ansible_host.name, self._hosts[ansible_host.name]
        running, possible, host.running, host.possible = host.running, host.possible, [], []
        if status in ("failed", "unreachable"):
            if notifications.is_handler(task) and _LACKS_A_VARIABLE.search(message):
                self._drop_carried(
                    host, host.including or uuid(task), "They need a variable that this run did not set:"
                )
            host.failed, host.including = True, None
            if (
                changed_some_items
            ):  # Ansible notifies nothing for a loop that failed, and the next run finds them unchanged.
                _send("Notified", possible)
        elif self._key(task) is None:
            self._restore(ansible_host, [n for n in self._waiting(name) if n.task in running])
        elif notifications.is_include(task) and status != "skipped":
            host.including = uuid(task)
        else:
            if status == "skipped":
                self._drop_carried(host, uuid(task), "Their conditions skipped them in this run:")
            self._handled(list(self._hosts) if uuid(task) in self._runs_once else [name], uuid(task))

    def meta(self, ansible_host: Any, task: Any) -> None:
        self._hosts[ansible_host.name].in_meta = True
        if uuid(task) == self._last_task:
            self._restore(ansible_host, self._waiting(ansible_host.name))

    def hosts_ended(self, names: Iterable[str]) -> None:
        for name in names:
            if not self._hosts[name].failed:
                dropped = self._take(self._waiting(name)) + self._take_carried(self._hosts[name])
                _send("HandlersDropped", dropped, why="The playbook ended their play with meta:")

    def end_batch(self, complete: Collection[str]) -> None:
        """On a host that got through the play, each handler of this run has run, or Ansible has dropped it."""
        for name in complete:
            host = self._hosts[name]
            if not host.failed:
                if host.including:
                    self._handled([name], host.including)
                self._unflushed[name] += self._take_carried(host)
                _send("Handled", [n for known in host.notified.values() for n in known])
        for name, host in self._hosts.items():
            if host.failed:  # These stay pending, even if the playbook clears the failure.
                self._take(self._waiting(name))

    def end_playbook(self, finished: Collection[str], known_hosts: Collection[str] | None) -> None:
        over = set(finished)
        is_tagged = set(settings.argument("tags") or ()) - {"all"} or settings.argument("skip_tags")
        for name in list(self._earlier):
            if name in over and is_tagged:
                _send("HandlersLeftOut", self._earlier.pop(name) + self._unflushed.pop(name, []))
            elif name in over or known_hosts is not None and name not in known_hosts and name != "localhost":
                dropped = self._earlier.pop(name) + self._unflushed.pop(name, [])
                _send("HandlersDropped", dropped, why="The playbook no longer has them for these hosts:")

    def _take_carried(self, host: Host) -> list[Notification]:
        """Take the restored notifications out of those that await a flush."""
        taken = [n for known in host.notified.values() for n in known if n in self._carried]
        host.notified = {handler: [n for n in known if n not in taken] for handler, known in host.notified.items()}
        return taken

    def _drop_carried(self, host: Host, handler_id: str, why: str) -> None:
        """Drop a handler that only earlier runs have notified."""
        if self._carried.issuperset(host.notified.get(handler_id, [])):
            _send("HandlersDropped", host.notified.pop(handler_id, []), why=why)

    def _waiting(self, host: str) -> list[Notification]:
        """Return the earlier notifications that this play may restore on a host."""
        return [n for n in self._earlier.get(host, ()) if uuid(self._play) in self._plays_for[n.play, n.handler]]

    def _take(self, earlier: list[Notification]) -> list[Notification]:
        for notification in earlier:
            self._earlier[notification.host].remove(notification)
        return earlier

    def _restore(self, ansible_host: Any, earlier: list[Notification]) -> None:
        for notification in earlier:
            if (handler := self._find(notification)) is not None:
                self._hosts[ansible_host.name].notified.setdefault(uuid(handler), []).extend(self._take([notification]))
                notifications.notify(handler, ansible_host)

    def _handled(self, names: list[str], handler_id: str) -> None:
        for name in names:
            host = self._hosts[name]
            host.including = None
            earlier = [
                n for n in self._waiting(name) if (found := self._find(n)) is not None and uuid(found) == handler_id
            ]
            _send("Handled", host.notified.pop(handler_id, []) + self._take(earlier))

    def _handlers(self) -> tuple[list[Any], list[str]]:
        """Return the play's handlers and their keys. include_role adds to them."""
        if self._known[0] != len(self._play.handlers):
            handlers = notifications.handlers_of(self._play, started=True)
            self._known = (len(self._play.handlers), handlers, keys.of_handlers(handlers))
        return self._known[1:]

    def _key(self, task: Any) -> str | None:
        """Return the key of one of the play's handlers, or None for any other task."""
        if not notifications.is_handler(task):
            return None
        return next((key for handler, key in zip(*self._handlers()) if uuid(handler) == uuid(task)), None)

    def _find(self, notification: Notification) -> Any:
        handlers, handler_keys = self._handlers()
        found = keys.closest(notification.handler, handler_keys)
        return handlers[found[-1]] if found else None

    def _listening(self, text: str) -> list[Any]:
        """Return the last handler of a name, and the last of each name among those that listen to it as a topic."""
        named: dict[Any, Any] = {}
        for handler in self._handlers()[0]:
            if handler.name and text in (handler.name, handler.get_name(), handler.get_name(include_role_fqcn=False)):
                named[None] = handler
            if text in (handler.listen or ()):
                named[handler.name or uuid(handler)] = handler
        return list({uuid(handler): handler for handler in named.values()}.values())

    def _notifications(self, host: str, handler: Any) -> list[Notification]:
        play, key = self._play_keys[uuid(self._play)], self._key(handler) or ""
        tasks = dict.fromkeys(self._hosts[host].running or [""])
        return [Notification(host, play, key, task, handler.get_name().strip()) for task in tasks]


def _as_changed(result: Any) -> Any:
    """Return a result as the run that made the change had it.

    Nothing says which items of a loop changed, so all did.
    """
    if not isinstance(result, Mapping):
        return result
    changed = {**result, "changed": True}
    if isinstance(result.get("results"), list):
        changed["results"] = [
            item if isinstance(item, Mapping) and item.get("skipped") else _as_changed(item)
            for item in result["results"]
        ]
    return changed


def _notified_names(task: Any, variables: dict[str, Any]) -> list[str]:
    names: list[str] = []
    for text in keys.notifications(task):
        # A name that depends on the loop's item is not known before the task has run.
        with contextlib.suppress(Exception):
            value = notifications.templated(text, task, variables) if "{" in text else text
            names += map(str, value) if isinstance(value, list) else [str(value)]
    return names


def _send(kind: str, sent: list[Notification], **fields: Any) -> None:
    if sent:
        emit(kind, handlers=[asdict(notification) for notification in sent], **fields)


pending = PendingHandlers()


def install() -> None:
    if not settings.argument("check"):  # Check mode neither adds nor clears any.
        earlier = MANIFEST["pending_handlers"] or ()
        pending.enable(Notification(**{name.lower(): value for name, value in n.items()}) for n in earlier)
        notifications.install(pending)
