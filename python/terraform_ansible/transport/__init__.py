"""The fast transport's side in ansible-playbook. Here a fork is the process that Ansible starts for a task.

connection  the connection plugin, which recognises Ansible's commands and scripts with the help of commands and payload
remote      turns them into as few round trips as possible
session     speaks to the worker on a host, over a session that broker has borrowed
worker      the code that runs on the host
"""

from __future__ import annotations

from terraform_ansible.internals import optional


def accelerate(base: type, socket_path: str) -> type:
    """Returns a subclass of base, our ssh connection plugin, that works through the broker at socket_path.

    It replaces nothing in Ansible, and takes only the commands and scripts whose shape it has checked. So it is on for
    every release of ansible-core, unless it cannot be imported.
    """
    with optional("the fast transport"):
        from .connection import FastPath

        # Ansible takes a plugin's type and name from the module of its class.
        return type("Connection", (FastPath, base), {"broker_path": socket_path, "__module__": base.__module__})
    return base
