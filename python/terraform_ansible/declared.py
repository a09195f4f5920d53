"""The variables from Terraform, and their precedence.

Variables in an inventory lose to group_vars/ and host_vars/ files, and those from Terraform must not.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible import constants
from ansible.inventory.host import Host
from ansible.utils.vars import combine_vars

from .internals import unsupported, variables

# The inventory plugin fills these. Per host: the names of all the variables that Terraform sets,
# and the values of those that stand for its fields, such as ansible_host.
host_vars: dict[str, list[str]] = {}
host_fields: dict[str, dict[str, Any]] = {}
group_vars: dict[str, dict[str, Any]] = {}

# The hosts whose variables have passed through _add_declared_vars.
_merged_hosts: set[str] = set()


def install() -> None:
    variables.around_playbook_vars(_add_declared_vars)


def check_precedence(host: str) -> None:
    """End the run if Ansible has gathered the host's variables for a task without giving Terraform's precedence."""
    if (host_vars.get(host) or group_vars) and host not in _merged_hosts:
        unsupported("variables from Terraform would lose to group_vars and host_vars files")


def _add_declared_vars(from_files: Callable[..., Any], loader: Any, path: str, entities: Any, stage: str) -> Any:
    """Return what the files in path set for a host or for its groups, with Terraform's variables on top."""
    declared: dict[str, Any] = {}
    depth = 0
    for entity in entities:
        if isinstance(entity, Host):
            # The host's present values, since add_host may have changed the declared ones.
            declared.update({name: entity.vars[name] for name in host_vars.get(entity.name, []) if name in entity.vars})
            _merged_hosts.add(entity.name)
            continue
        if declared and entity.depth > depth:
            # A child group's files take precedence over what Terraform sets for its parent, as a child always does.
            beside_inventories = variables.vars_beside_inventories(loader, entity, stage)
            in_files = combine_vars(beside_inventories, from_files(loader, path, [entity], stage))
            declared = combine_vars(declared, {name: value for name, value in in_files.items() if name in declared})
        if entity.name in group_vars:
            declared = combine_vars(declared, group_vars[entity.name])
            depth = entity.depth
    data = from_files(loader, path, entities, stage)
    return combine_vars(data, declared) if declared else data


def spellings(plugin: Any, option: str) -> list[str]:
    """Return the variables from which a plugin reads one of its options."""
    return [entry["name"] for entry in plugin.option_definitions.get(option, {}).get("vars") or []]


def prefer_fields(host: str, plugin: Any, keywords: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Return a plugin's variables, with each of the host's fields as the value of all its spellings.

    Of an option's variables, Ansible takes the last that the plugin lists, wherever it was set. So a group's
    ansible_become_pass would take precedence over a host's become_password.
    """
    result = dict(given)
    for name, value in host_fields.get(host, {}).items():
        # Ansible's own table, for a plugin that knows only another spelling, and gets the field as a keyword.
        keyword, common = next(item for item in constants.MAGIC_VARIABLE_MAPPING.items() if name in item[1])
        if given.get(name, keywords.get(keyword)) != value:
            continue  # The variable itself is overridden, by a task or an extra variable.
        for option in plugin.option_definitions:
            names = spellings(plugin, option)
            if not set(names).isdisjoint(common):
                result.update({other: value for other in names if other in given and other != "inventory_hostname"})
    return result
