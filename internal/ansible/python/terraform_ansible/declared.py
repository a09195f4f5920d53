"""The variables from Terraform, and their rank.

Variables in an inventory lose to group_vars/ and host_vars/ files, and ours must not. A vars plugin could
win only by coming last, and the order of those differs between releases of Ansible.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible import context
from ansible.inventory.host import Host
from ansible.utils.vars import combine_vars
from ansible.vars import manager, plugins

from .internals import around
from .run import HOST_VARIABLE

# The inventory plugin fills these. Per host: the names of all the variables that Terraform sets,
# and the values of those that stand for its fields, such as ansible_host.
host_vars: dict[str, list[str]] = {}
host_fields: dict[str, dict[str, Any]] = {}
group_vars: dict[str, dict[str, Any]] = {}


def install() -> None:
    # Only the variable manager calls it for the playbook's folder, which ranks highest among files.
    around(manager, "get_vars_from_path")(_over_files)


def _over_files(from_files: Callable[..., Any], loader: Any, path: str, entities: Any, stage: str) -> Any:
    ours: dict[str, Any] = {}
    depth = 0
    for entity in entities:
        if isinstance(entity, Host):
            # The host's present values, since add_host may have changed ours.
            ours.update({name: entity.vars[name] for name in host_vars.get(entity.name, []) if name in entity.vars})
            ours[HOST_VARIABLE] = entity.name
            continue
        if ours and entity.depth > depth:
            # A child group's files beat what Terraform sets for its parent, as a child always does.
            beside_inventory = plugins.get_vars_from_inventory_sources(loader, context.CLIARGS["inventory"], [entity], stage)
            theirs = combine_vars(beside_inventory, from_files(loader, path, [entity], stage))
            ours = combine_vars(ours, {name: value for name, value in theirs.items() if name in ours})
        if values := group_vars.get(entity.name):
            ours, depth = combine_vars(ours, values), entity.depth
    data = from_files(loader, path, entities, stage)
    return combine_vars(data, ours) if ours else data
