"""Private API for the declared inventory and the precedence of its variables."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from ansible import context
from ansible.utils import vars as vars_utils
from ansible.vars import manager, plugins

from . import around, has_new_templating, require, unsupported


def around_playbook_vars(wrapper: Callable[..., Any]) -> None:
    """Wrap the loading of the group_vars and host_vars beside the playbook, which take precedence over other files.

    A vars plugin could only do that by coming last, and the order of those differs between releases of Ansible.
    The variable manager calls the function under this name for the playbook's directory alone.
    declared.check_precedence stops the run if it no longer does.
    """
    require(plugins, "get_vars_from_inventory_sources")
    around(manager, "get_vars_from_path")(wrapper)


def inventory_sources() -> list[str]:
    """Return the arguments of --inventory, which a plugin is not given."""
    return list(context.CLIARGS["inventory"])


def vars_beside_inventories(loader: Any, entity: Any, stage: str) -> Any:
    """Return what the group_vars and host_vars beside the inventory sources set for a group or a host."""
    return plugins.get_vars_from_inventory_sources(loader, inventory_sources(), [entity], stage)


def load_extra_vars(loader: Any) -> None:
    """Load the files of --extra-vars now, to see their errors. Ansible keeps the result."""
    vars_utils.load_extra_vars(loader)


def load_templates(loader: Any, path: str) -> Any:
    """Load a file whose unmarked strings are templates. From ansible-core 2.19, that takes a flag."""
    if not has_new_templating():
        return loader.load_from_file(path)
    if "trusted_as_template" not in inspect.signature(loader.load_from_file).parameters:
        unsupported("a file cannot be loaded with its templates trusted")
    return loader.load_from_file(path, trusted_as_template=True)


def on_add_host(inventory: Any, observe: Callable[[str], None]) -> None:
    """Call observe with each host that a source lists. Ansible itself records only a host's first source."""

    @around(inventory, "add_host")
    def _(add_host: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        name = add_host(*args, **kwargs)
        observe(name)
        return name


def cached_facts(variable_manager: Any, key: str) -> Any:
    """Return what the fact cache holds under a key. The public way takes a host of the inventory."""
    require(variable_manager, "_fact_cache")
    try:
        return variable_manager._fact_cache.get(key)
    except KeyError:
        return None
