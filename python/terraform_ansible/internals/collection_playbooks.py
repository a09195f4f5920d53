"""Runs a collection's playbook by its name.

ansible-playbook looks such a name up before any plugin of ours has loaded, and so before it knows of the collections
from requirements_file. It is therefore started on an empty file in the name's place, and gets the name only now.
If that has no effect, it refuses the empty playbook.
"""

from __future__ import annotations

from ansible.utils.collection_loader import _collection_finder

from ..run import abort
from . import require, settings


def install(names: dict[str, str]) -> None:
    """names holds the playbooks' names, by the file that stands in each one's place."""
    require(_collection_finder, "_get_collection_playbook_path")
    for name in names.values():
        if not _collection_finder._get_collection_playbook_path(name):
            abort(
                f'"{name}" is not a file, and no collection that Ansible finds has a playbook of that name. '
                f"Check the name, and that {'.'.join(name.split('.')[:2])} is installed or in requirements_file."
            )
    settings.override_argument("args", tuple(names.get(path, path) for path in settings.argument("args")))
