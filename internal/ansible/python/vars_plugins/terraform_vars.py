"""Makes Terraform's variables beat group_vars/ and host_vars/ files, which beat those of any inventory."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants, context
from ansible.inventory.host import Host
from ansible.plugins.loader import vars_loader
from ansible.plugins.vars import BaseVarsPlugin
from ansible.utils.vars import combine_vars

from terraform_ansible import declared
from terraform_ansible.run import HOST_VARIABLE


class VarsModule(BaseVarsPlugin):
    REQUIRES_ENABLED = True
    is_stateless = True

    def get_vars(self, loader: Any, path: str, entities: Any, cache: bool = True) -> dict[str, Any]:
        data: dict[str, Any] = {}
        depth = 0
        for entity in entities if isinstance(entities, list) else [entities]:
            if isinstance(entity, Host):
                # The host's present values, since add_host may have changed ours.
                names = declared.host_vars.get(entity.name, [])
                data.update({name: entity.vars[name] for name in names if name in entity.vars})
                data[HOST_VARIABLE] = entity.name
                continue
            if data and entity.depth > depth:
                data = _yield_to_files(data, loader, path, entity)
            if ours := declared.group_vars.get(entity.name):
                data, depth = combine_vars(data, ours), entity.depth
        return data


def _yield_to_files(data: dict[str, Any], loader: Any, path: str, group: Any) -> dict[str, Any]:
    """A child group's files beat what Terraform sets for its parent, as a child always does."""
    if not any(name.endswith("host_group_vars") for name in constants.VARIABLE_PLUGINS_ENABLED):
        return data
    files = vars_loader.get("host_group_vars")
    sources = [source if os.path.isdir(source) else os.path.dirname(source) for source in context.CLIARGS["inventory"]]
    for folder in dict.fromkeys([*filter(None, sources), path]):
        theirs = files.get_vars(loader, folder, [group])
        data = combine_vars(data, {name: value for name, value in theirs.items() if name in data})
    return data
