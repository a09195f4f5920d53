"""Adds to Ansible's settings after it has read the user's.

The public way is `ansible-config dump` and then environment variables, which would cost each run one more start of
Ansible.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from ansible import constants, context
from ansible.inventory import manager as inventory_manager
from ansible.playbook import Playbook
from ansible.playbook.role.definition import RoleDefinition
from ansible.plugins import loader as plugins
from ansible.utils.collection_loader import AnsibleCollectionConfig

from . import around, require


def configured(name: str) -> Any:
    """Return a setting as the configuration and the environment give it now."""
    return constants.config.get_config_value(name, variables=vars(constants))


def is_default(name: str) -> bool:
    return bool(constants.config.get_config_value_and_origin(name, variables=vars(constants))[1] == "default")


def override(name: str, value: Any) -> None:
    require(constants, name)
    setattr(constants, name, value)


def argument(name: str) -> Any:
    return context.CLIARGS.get(name)


def override_argument(name: str, value: Any) -> None:
    require(context.CLIARGS, "_store")
    context.CLIARGS._store[name] = value


def add_plugin_directory(kind: str, directory: str) -> None:
    getattr(plugins, f"{kind}_loader").add_directory(directory)


def add_plugins_beside(directory: str) -> None:
    """Load library/, filter_plugins/ and the like from a directory, as for a playbook that is in it."""
    plugins.add_all_plugin_dirs(directory)


def set_collection_parents(directories: list[str]) -> None:
    """Ansible looks for collections first in a directory of that name under each of these."""
    require(AnsibleCollectionConfig, "playbook_paths")
    AnsibleCollectionConfig.playbook_paths = directories


def search_roles_first_in(directory: str) -> None:
    """Ansible looks in roles/ beside the playbook before any configured path, and has no setting for that."""
    override("DEFAULT_ROLES_PATH", [directory, *constants.DEFAULT_ROLES_PATH])

    @around(RoleDefinition, "_load_role_path")
    def _(find: Callable[..., Any], definition: Any, given: Any) -> Any:
        name, path = find(definition, given)
        is_plain_name = os.sep not in given and not definition._role_collection
        ours = os.path.join(directory, name)
        return name, os.path.realpath(ours) if is_plain_name and os.path.isdir(ours) else path


def allow_inventory_of_variables() -> None:
    """Ansible takes a directory with only group_vars or host_vars for a source that it could not parse."""
    require(inventory_manager, "IGNORED")

    @around(inventory_manager.InventoryManager, "parse_source")
    def _(parse: Callable[..., Any], manager: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        names = os.listdir(os.fsencode(source)) if os.path.isdir(source) else []
        has_variables = b"group_vars" in names or b"host_vars" in names
        if has_variables and all(inventory_manager.IGNORED.search(name) for name in names):
            return True
        return parse(manager, source, *args, **kwargs)


def load_in_directory(playbook_file: str, directory: str) -> None:
    """Make a temporary playbook load as a file of a directory. The only other way would be to write a file there."""
    name = ".playbook_content.yml"

    @around(Playbook, "_load_playbook_data")
    def _load_playbook(load: Callable[..., Any], playbook: Any, file_name: str, *args: Any, **kwargs: Any) -> Any:
        if file_name == playbook_file:
            around(playbook._loader, "load_from_file")(_load_file)
            file_name = os.path.join(directory, name)
        return load(playbook, file_name, *args, **kwargs)

    def _load_file(load: Callable[..., Any], file_name: str, *args: Any, **kwargs: Any) -> Any:
        return load(playbook_file if file_name == name else file_name, *args, **kwargs)


def after_playbook_loads(call: Callable[[str], None]) -> None:
    """call gets the directory of each playbook. Under --syntax-check there are no callbacks to tell of it."""

    @around(Playbook, "_load_playbook_data")
    def _load_playbook(load: Callable[..., Any], playbook: Any, *args: Any, **kwargs: Any) -> None:
        load(playbook, *args, **kwargs)
        call(playbook._basedir)
