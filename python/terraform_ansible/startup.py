"""Sets Ansible up for a run, on top of the user's configuration.

An environment variable replaces what ansible.cfg says, and never adds to it. So the controller sets just the
two that make Ansible load our inventory plugin, which is the first code of ours that is sure to run. From here
we give those two back, and add everything else to what the user has.
"""

from __future__ import annotations

import os

from ansible import constants
from ansible.release import __version__

from . import connection, declared, discover, limits, outputs, reads, schedule, secret_values, slices
from .internals import collection_playbooks, lost_results, settings
from .run import MANIFEST, PLUGINS, emit, set_environment


def start() -> None:
    emit("Started", version=__version__, config_file=constants.CONFIG_FILE or "")
    set_environment(MANIFEST["restore_env"])
    reads.install()
    lost_results.install()
    _add_plugins()
    _add_search_paths()
    _apply_settings()
    declared.install()
    connection.install()
    schedule.install()
    outputs.install()
    secret_values.install()
    slices.install()
    if MANIFEST["collection_playbooks"]:
        collection_playbooks.install(MANIFEST["collection_playbooks"])
    if MANIFEST["discover_files"]:
        discover.install()
    if MANIFEST["broker_socket"]:
        from . import speed

        speed.install()


def _add_plugins() -> None:
    for directory in settings.configured("DEFAULT_INVENTORY_PLUGIN_PATH"):
        settings.add_plugin_directory("inventory", directory)
    enabled = list(settings.configured("INVENTORY_ENABLED"))
    for_text = [name for name in ("yaml", "ini") if MANIFEST["inventory_text"] and name not in enabled]
    settings.override("INVENTORY_ENABLED", ["terraform_inventory", *enabled, *for_text])
    settings.allow_inventory_of_variables()

    if MANIFEST["output_files"]:
        settings.add_plugin_directory("action", os.path.join(PLUGINS, "action_plugins"))
    settings.add_plugin_directory("callback", os.path.join(PLUGINS, "callback_plugins"))
    if not MANIFEST["native_output"]:
        settings.override("DEFAULT_STDOUT_CALLBACK", "terraform_events")


def _add_search_paths() -> None:
    directories = list(MANIFEST["playbook_dirs"])
    if MANIFEST["inline_playbook"]:
        settings.add_plugins_beside(directories[0])
        settings.load_in_directory(MANIFEST["inline_playbook"], directories[0])
    if requirements := MANIFEST["requirements_dir"]:
        # What was asked for comes before a copy that an earlier ansible-galaxy left beside the playbook.
        settings.search_roles_first_in(os.path.join(requirements, "roles"))
        directories.insert(0, requirements)
    settings.set_collection_parents(directories)


def _apply_settings() -> None:
    if settings.is_default("TRANSFORM_INVALID_GROUP_CHARS"):
        settings.override("TRANSFORM_INVALID_GROUP_CHARS", "ignore")  # The names stay as they are, without a warning.
    if MANIFEST["default_forks"] and settings.is_default("DEFAULT_FORKS"):
        settings.override_argument("forks", MANIFEST["default_forks"])
    if MANIFEST["key_file"]:  # As --private-key does, which would expand a $ in the path.
        settings.override_argument("private_key_file", MANIFEST["key_file"])
    limits.allow_forks(settings.argument("forks"))
    if MANIFEST["clear_tags"]:
        for name, value in (("tags", ("all",)), ("skip_tags", ()), ("start_at_task", None)):
            settings.override_argument(name, value)
