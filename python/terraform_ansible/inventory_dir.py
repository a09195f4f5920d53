"""Keeps inventory_dir out of the run's temporary directory. Playbooks such as Kubespray save passwords there."""

from __future__ import annotations

import os
import re
import weakref
from typing import Any

from .internals.variables import on_add_host
from .run import MANIFEST

# What the password lookup writes.
_PASSWORD_FILE = re.compile(rb"\S+( salt=\S+)?( ident=\S+)?\s*")

# The inventories that are being followed. Each reads the declared hosts twice, and refresh_inventory makes a new one.
_followed: weakref.WeakSet[Any] = weakref.WeakSet()


def keep_out_of_workspace(inventory: Any) -> None:
    """Give Terraform's hosts the manifest's inventory_dir, unless a file of the user's lists them too."""
    if inventory in _followed:
        return
    _followed.add(inventory)
    in_file: set[str] = set()
    from_terraform: set[str] = set()

    def place(name: str) -> None:
        source = inventory.current_source
        if not source or name in in_file:
            return
        if _is_generated(source):
            if name not in from_terraform:
                from_terraform.add(name)
                _set_source(inventory.hosts[name], os.path.join(MANIFEST["inventory_dir"], os.path.basename(source)))
        elif os.path.isfile(source):
            in_file.add(name)
            if name in from_terraform:
                _set_source(inventory.hosts[name], source)

    for name in inventory.hosts:
        place(name)
    on_add_host(inventory, place)


def is_saved_password(path: str, sources: list[str]) -> bool:
    """Tell whether a file in an inventory directory is a password that a playbook has saved under credentials/.

    Ansible would read it as an inventory in the next run, and try to reach a host with the password for its name.
    """
    below = (os.path.relpath(path, source).split(os.sep) for source in sources if os.path.isdir(source))
    if not any(parts[0] != os.pardir and "credentials" in parts[:-1] for parts in below):
        return False
    with open(path, "rb") as file:
        return bool(_PASSWORD_FILE.fullmatch(file.read(4096)))


def _is_generated(source: Any) -> bool:
    # Ansible makes a source's path absolute, and does not follow links.
    return str(source).startswith(os.path.abspath(MANIFEST["run_dir"]) + os.sep)


def _set_source(host: Any, path: str) -> None:
    host.set_variable("inventory_file", path)
    host.set_variable("inventory_dir", os.path.dirname(path))
