"""Says which tasks may share a fork among their hosts, and when a host has to leave that fork.

What is listed here is Ansible's own code, which keeps nothing for one host in a global, and waits only for its
connection. Any other plugin runs in a process that has one host, as it would under plain Ansible.
"""

from __future__ import annotations

import os
import sys
import types
from collections.abc import Callable, Mapping, MutableSet
from typing import Any

from ansible import constants
from ansible._internal._templating._jinja_bits import AnsibleEnvironment
from ansible._internal._templating._jinja_plugins import JinjaPluginIntercept
from ansible.plugins import loader

from .. import shared_fork
from ..internals import INSTALLATION, around

_PLUGINS = {
    "action": (
        "assemble assert command copy debug dnf fail fetch gather_facts include_vars normal package service set_fact "
        "set_stats shell template unarchive uri validate_argument_spec"
    ),
    "lookup": (
        "dict env file fileglob first_found indexed_items items list nested sequence subelements template together "
        "varnames vars"
    ),
    "connection": "ssh",
    "shell": "sh",
    "become": "sudo",
}
_DIRECTORY = os.path.dirname(loader.__file__)
_FILES = {os.path.join(_DIRECTORY, kind, name + ".py") for kind, names in _PLUGINS.items() for name in names.split()}
_SSH = ("ssh", "ansible.builtin.ssh", "ansible.legacy.ssh")
# With these a task sleeps, needs a signal, or has an order among its hosts.
_KEYWORDS = ("async_val", "delegate_to", "retries", "run_once", "throttle", "timeout", "until")


def may_share(task: Any, variables: Mapping[str, Any]) -> bool:
    if any(getattr(task, name) for name in _KEYWORDS) or (task.loop_control and task.loop_control.pause):
        return False
    if len(variables["ansible_play_batch"]) < 2 or variables.get("ansible_connection", task.connection) not in _SSH:
        return False
    action = loader.action_loader.find_plugin(task.action, collection_list=task.collections)
    return action is None or action in _FILES


def install() -> None:
    if not all(name.startswith("jinja2.") for name in constants.DEFAULT_JINJA2_EXTENSIONS or ()):
        raise LookupError("a Jinja extension may keep state")
    invoke = JinjaPluginIntercept._invoke_plugin

    def invoke_filter_or_test(plugin: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not plugin.ansible_name.startswith("ansible.builtin."):
            shared_fork.leave()
        return invoke(plugin, *args, **kwargs)

    JinjaPluginIntercept._invoke_plugin = staticmethod(invoke_filter_or_test)

    @around(loader.PluginLoader, "find_plugin_with_context", required=False)
    def _find(find: Callable[..., Any], plugins: Any, *args: Any, **kwargs: Any) -> Any:
        found = find(plugins, *args, **kwargs)
        if plugins.type in _PLUGINS and found.resolved and found.plugin_resolved_path not in _FILES:
            shared_fork.leave()
        return found

    @around(loader.PluginLoader, "_load_module_source", required=False)
    def _load(load: Callable[..., Any], plugins: Any, **arguments: Any) -> Any:
        if not os.fsdecode(arguments["path"]).startswith(INSTALLATION):
            shared_fork.leave()
        return load(plugins, **arguments)

    @around(loader, "import_module", required=False)
    def _import_package(import_module: Callable[..., Any], name: str) -> Any:
        if name not in sys.modules and not name.startswith(("ansible.", "ansible_collections.ansible.builtin")):
            shared_fork.leave()
        return import_module(name)

    @around(AnsibleEnvironment, "call", required=False)
    def _call(
        call: Callable[..., Any], environment: Any, context: Any, function: Any, /, *args: Any, **kwargs: Any
    ) -> Any:
        # A template gets its own copy of a list or a dictionary, but not of a set.
        if isinstance(function, types.BuiltinMethodType) and isinstance(function.__self__, MutableSet):
            shared_fork.leave()
        return call(environment, context, function, *args, **kwargs)
