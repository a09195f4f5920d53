"""Set Ansible up for a run, on top of the user's configuration.

An environment variable replaces what ansible.cfg says, and never adds to it. So the provider sets just the
two that make Ansible load our inventory plugin, which is the first code of ours that can run. From here we
give those two back, and add everything else to what the user has.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from ansible import constants, context
from ansible.playbook import Playbook
from ansible.plugins import loader as plugins
from ansible.release import __version__
from ansible.utils.collection_loader import AnsibleCollectionConfig

from . import connection, declared, outputs, reads, schedule, survey
from .internals import around
from .run import MANIFEST, PLUGINS, emit


def start() -> None:
    emit("started", version=__version__, path=constants.CONFIG_FILE or "")
    _restore_environment()
    _add_plugins()
    _add_search_paths()
    _apply_defaults()
    reads.install()
    declared.install()
    connection.install()
    schedule.install()
    outputs.install()
    around(Playbook, "_load_playbook_data")(_load_playbook)


def _configured(name: str) -> Any:
    return constants.config.get_config_value(name, variables=vars(constants))


def _is_default(name: str) -> bool:
    return bool(constants.config.get_config_value_and_origin(name, variables=vars(constants))[1] == "default")


def _restore_environment() -> None:
    for name, value in MANIFEST["restore_env"].items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _add_plugins() -> None:
    for folder in _configured("DEFAULT_INVENTORY_PLUGIN_PATH"):
        plugins.inventory_loader.add_directory(folder)
    enabled = list(_configured("INVENTORY_ENABLED"))
    for_text = [name for name in ("yaml", "ini") if MANIFEST["inventory_text"] and name not in enabled]
    constants.INVENTORY_ENABLED = ["terraform_inventory", *enabled, *for_text]

    plugins.callback_loader.add_directory(os.path.join(PLUGINS, "callback_plugins"))
    if not MANIFEST["native_output"]:
        constants.DEFAULT_STDOUT_CALLBACK = "terraform_events"


def _add_search_paths() -> None:
    folders = list(MANIFEST["playbook_dirs"])
    if MANIFEST["inline_playbook"]:
        plugins.add_all_plugin_dirs(folders[0])
    if requirements := MANIFEST["requirements_dir"]:
        constants.DEFAULT_ROLES_PATH.insert(0, os.path.join(requirements, "roles"))
        folders.append(requirements)
    # Ansible looks for collections in a folder of that name under each of these.
    AnsibleCollectionConfig.playbook_paths = folders


def _apply_defaults() -> None:
    if _is_default("TRANSFORM_INVALID_GROUP_CHARS"):
        constants.TRANSFORM_INVALID_GROUP_CHARS = "ignore"  # The names stay as they are, without a warning.
    if MANIFEST["default_forks"] and _is_default("DEFAULT_FORKS"):
        context.CLIARGS._store["forks"] = MANIFEST["default_forks"]


def _load_playbook(load: Callable[..., Any], playbook: Any, file_name: str, *args: Any, **kwargs: Any) -> None:
    if file_name == MANIFEST["inline_playbook"]:
        file_name = _stand_in(playbook._loader, file_name)
    load(playbook, file_name, *args, **kwargs)
    if MANIFEST["survey"]:
        survey.follow(playbook._basedir, MANIFEST["inline_playbook"])


def _stand_in(loader: Any, real: str) -> str:
    """Make the inline playbook load as a file of the working folder, without writing there."""
    name = ".playbook_content.yml"

    @around(loader, "load_from_file")
    def _(load: Callable[..., Any], file_name: str, *args: Any, **kwargs: Any) -> Any:
        return load(real if file_name == name else file_name, *args, **kwargs)

    return os.path.join(MANIFEST["playbook_dirs"][0], name)
