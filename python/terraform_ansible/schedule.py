"""Which hosts a run leaves out, and which ones reach its end.

Ansible's recap cannot tell the latter: a host with no failure may have been cut short by another's.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any

from ansible import constants
from ansible.inventory.manager import split_host_pattern

from . import describe, facts, handlers, outputs, reads, secret_values
from .internals import plays, selection, settings, unreachable, unsupported
from .internals.callbacks import uuid
from .run import MANIFEST, abort, emit


class Progress:
    """Follows the hosts through one playbook.

    A host has finished only if it was seen to get through each of its plays.
    """

    def __init__(self, play_ids: Iterable[str], hosts: Iterable[str]) -> None:
        self._not_started = set(play_ids)
        self._hosts = dict.fromkeys(hosts)
        # By play, the hosts that have not got through it yet.
        self._owed: dict[str, set[str]] = {}

    def start_play(self, play: str, hosts: Collection[str]) -> None:
        """A serial play starts once for each batch, always with all of its hosts."""
        self._not_started.discard(play)
        self._hosts.update(dict.fromkeys(hosts))
        self._owed.setdefault(play, set(hosts))

    def settle(self, play: str, hosts: Collection[str]) -> None:
        """The hosts have nothing more to do in the play."""
        self._owed[play].difference_update(hosts)

    def owing(self, play: str) -> set[str]:
        return set(self._owed[play])

    def finished(self, failed: Collection[str]) -> list[str]:
        if self._not_started:
            return []
        unfinished = set(failed).union(*self._owed.values())
        return [host for host in self._hosts if host not in unfinished]


def selector(skip: Collection[str], only: Collection[str], loaded: Collection[str]) -> Callable[[Any, Any], bool]:
    """Return the test of whether a host is in the run. loaded names the hosts that the inventory starts with."""
    # A host that add_host makes belongs to the hosts that made it, so it is never skipped.
    skipped, chosen = frozenset(skip) & frozenset(loaded), frozenset(only)

    def is_selected(host: Any, pattern: Any) -> bool:
        if host.name in unreachable.gone:
            return False
        # A play on localhost runs even when the inventory lists it, which makes it no longer implicit.
        if host.name in constants.LOCALHOST and (host.implicit or pattern in (host.name, [host.name])):
            return True
        return host.name in chosen if chosen else host.name not in skipped

    return is_selected


class Schedule:
    """Takes what the callback and internals.plays see, and tells the provider and the pending handlers."""

    def __init__(self) -> None:
        self._progress = Progress((), ())
        # The hosts that the playbook is for.
        self.hosts: set[str] = set()
        self._only = frozenset(MANIFEST.get("only_hosts") or ())

    def start_playbook(self, playbook: Any) -> None:
        hosts = _matching("all")
        self._progress = Progress(map(uuid, playbook.get_plays()), hosts)
        self.hosts = set(hosts)
        reads.playbook_started(hosts)
        facts.forget_other_machines(hosts)
        handlers.pending.start_playbook(playbook.get_plays())
        emit("PlaybookStarted", hosts=hosts, groups=sorted(plays.current.inventory.groups))
        outputs.start_playbook(playbook.get_plays())
        inventory = plays.current.inventory
        for entity in (*inventory.hosts.values(), *inventory.groups.values()):
            secret_values.report_passwords_in(entity.vars)
        if not str(limit := settings.argument("subset") or "").startswith("@"):
            _report_unmatched(limit)

    def start_batch(self, play: Any) -> None:
        if MANIFEST["clear_tags"] and (set(play.only_tags) != {"all"} or play.skip_tags):
            unsupported("the tags cannot be cleared for a teardown")
        self._progress.start_play(uuid(play), _matching(play.hosts))
        reads.play_started(play, _matching(play.hosts))
        failed = _failed()
        batch = [host.name for host in plays.current.inventory.get_hosts(play.hosts) if host.name not in failed]
        handlers.pending.start_batch(play, batch)
        outputs.start_play(play)
        if not MANIFEST["skip_hosts"] and not self._only:  # The other hosts might have made the group.
            _report_unmatched(play.hosts)
        patterns = play.hosts if isinstance(play.hosts, list) else [play.hosts]
        emit("PlayStarted", name=play.get_name().strip(), hosts=batch, pattern=",".join(map(str, patterns)))

    def queued(self, host: Any, task: Any, variables: dict[str, Any]) -> None:
        if self._only and host.name not in self._only and host.name not in constants.LOCALHOST:
            unsupported(f"the playbook was about to run on {host.name}, which is not one of the hosts that it is for")
        secret_values.report_passwords_in(variables)
        emit("TaskQueued", host=host.name, **describe.task(task))
        handlers.pending.queued(host.name, task, variables)

    def dropped(self, host: Any, task: Any) -> None:
        abort(
            f'Ansible started no worker for the task "{task.get_name()}" ({task.get_path()}) on {host.name}. '
            "The machine that it runs on may be short of open files, processes or memory: "
            "lower forks, or raise `ulimit -n`."
        )

    def meta(self, host: Any, task: Any) -> None:
        handlers.pending.meta(host, task)

    def hosts_ended(self, hosts: list[str]) -> None:
        handlers.pending.hosts_ended(hosts)

    def batch_ended(self, play: Any, complete: set[str], play_ended: bool) -> None:
        owing, failed = self._progress.owing(uuid(play)), _failed()
        # meta: refresh_inventory can take a host out of the play.
        excused = owing if play_ended else owing.difference(_matching(play.hosts))
        self._progress.settle(uuid(play), complete | failed | excused)
        if play_ended:
            handlers.pending.hosts_ended(owing - failed)
        handlers.pending.end_batch((complete | excused) - failed)

    def end_playbook(self, stats: Any) -> None:
        finished = self._progress.finished(_failed())
        # After a run on all hosts, one that the inventory lacks will not come back.
        known = plays.current.inventory.hosts if finished and not MANIFEST["skip_hosts"] else None
        handlers.pending.end_playbook(finished, known)
        emit("Recap", finished=finished, totals={host: plays.current.counts(host) for host in stats.processed})


def _matching(pattern: Any) -> list[str]:
    return [host.name for host in plays.current.inventory.get_hosts(pattern, ignore_restrictions=True)]


def _report_unmatched(patterns: Any) -> None:
    """Report the terms that Ansible itself warns of: an empty group is no mistake, and an unknown one may be."""
    inventory = plays.current.inventory
    for term in split_host_pattern(patterns) if constants.HOST_PATTERN_MISMATCH != "ignore" else ():
        name = term.lstrip("!&")
        is_group = name.partition("[")[0] in inventory.groups
        if not is_group and not inventory.get_hosts(name, ignore_limits=True, ignore_restrictions=True):
            emit("Unmatched", pattern=name)


def _failed() -> set[str]:
    return plays.current.failed() | unreachable.gone


current = Schedule()


def install() -> None:
    plays.install(current)
    handlers.install()
    if MANIFEST["on_unreachable"]:
        unreachable.install(whatever_the_play_says=MANIFEST["on_unreachable"] != "continue")
    skip, only = MANIFEST["skip_hosts"] or (), MANIFEST["only_hosts"] or ()
    is_narrowed = skip or only or MANIFEST["on_unreachable"]
    selection.install(lambda inventory: selector(skip, only, inventory.hosts) if is_narrowed else None)
