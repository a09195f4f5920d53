"""Keeps the cached facts of one machine from another that has got its host's name.

The cache itself holds which machine each host was, so that a colleague's cache, or one from before a destroy, is
checked too.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ansible import constants

from .internals import plays, variables
from .run import MANIFEST


def forget_other_machines(hosts: Iterable[str]) -> None:
    if str(constants.CACHE_PLUGIN).rpartition(".")[2] == "memory":
        return
    manager, machines = plays.current.queue.get_variable_manager(), MANIFEST["machines"] or {}
    for host in machines.keys() & hosts:
        key = f".terraform-machine-{host}"  # Caches do not list a key that starts with a dot.
        cached = variables.cached_facts(manager, key)
        if _is_other(cached, machines[host]) if cached else host in (MANIFEST["new_machines"] or ()):
            manager.clear_facts(host)
        manager.set_host_facts(key, dict(machines[host]))


def _is_other(cached: Mapping[str, str], machine: Mapping[str, str]) -> bool:
    """Facts hold addresses, so those from another address are stale even if the machine is the same."""
    instances = {cached["instance_id"], machine["instance_id"]} - {""}
    return cached["endpoint"] != machine["endpoint"] or len(instances) > 1
