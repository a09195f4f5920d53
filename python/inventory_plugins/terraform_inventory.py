"""Loads the declared hosts and groups. Importing this file starts the rest of our code."""

from __future__ import annotations

import os
import sys
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.group import to_safe_group_name
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.utils.display import Display

if "terraform_ansible.startup" not in sys.modules:
    sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))
    from terraform_ansible import cache, run

    del sys.path[0]
    run.load()  # Some modules read the manifest when they are imported.
    if run.MANIFEST["broker_socket"]:
        cache.keep_bytecode(os.path.dirname(cache.__file__))
    from terraform_ansible import startup

    startup.start()

from terraform_ansible import declared, inventory_dir
from terraform_ansible.internals.variables import inventory_sources, load_extra_vars, load_templates
from terraform_ansible.run import MANIFEST


class InventoryModule(BaseInventoryPlugin):
    NAME = "terraform_inventory"

    def verify_file(self, path: str) -> bool:
        return path == MANIFEST["inventory"] or inventory_dir.is_saved_password(path, inventory_sources())

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        if path != MANIFEST["inventory"]:
            return  # A saved password, which no other plugin is to read.
        _check_extra_vars(loader)
        data = load_templates(loader, path)

        # The user's configuration can make Ansible rename groups.
        names = {group["name"]: inventory.add_group(str(group["name"])) for group in data["groups"]}
        for group in data["groups"]:
            for child in group.get("children", []):
                inventory.add_child(names[group["name"]], names.get(child, child))

        for host in data["hosts"]:
            name = inventory.add_host(str(host["name"]), group="all")
            for group in host.get("groups", []):
                inventory.add_host(name, group=names[group])
            declared.host_fields[name] = host.get("fields", {})
            variables = {**host.get("vars", {}), **declared.host_fields[name]}
            declared.host_vars[name] = list(variables)
            _set_all(inventory.get_host(name), variables)

        for group in data["group_vars"]:
            name = to_safe_group_name(group["name"], silent=True)
            declared.group_vars[name] = group["vars"]
            if name in inventory.groups:
                _set_all(inventory.groups[name], group["vars"])
        inventory_dir.keep_out_of_workspace(inventory)


def _check_extra_vars(loader: Any) -> None:
    """Other inventory plugins load them first, so Ansible would blame a broken variable file on the inventory."""
    try:
        load_extra_vars(loader)
    except AnsibleError as error:
        Display().error(error, wrap_text=False)
        raise SystemExit(1) from None


def _set_all(entity: Any, variables: dict[str, Any]) -> None:
    # On the entity, not through the inventory, which takes a host for the group of the same name.
    for name, value in variables.items():
        entity.set_variable(name, value)
