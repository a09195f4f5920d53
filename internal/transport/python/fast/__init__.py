"""The fast transport's side in ansible-playbook. Here a fork is the process that Ansible starts for a task.

connection  the connection plugin, which recognises Ansible's commands with the help of commands
remote      turns them into as few round trips as possible
session     speaks to the worker on a host, over a session that broker has borrowed
worker      the code that runs on the host
"""

from __future__ import annotations

import os

from terraform_ansible.internals import optional, speed


def accelerate(base: type, socket_path: str) -> type:
    """Returns a subclass of base, an ssh connection plugin, that works through the broker at socket_path.

    With an ansible-core that it does not fit, it returns base, and the log says so.
    """
    with optional("the fast transport"):
        speed.require_known_version()
        from terraform_ansible.internals import speed_connection

        from .connection import FastPath

        speed_connection.check(base)
        speed.install(os.path.dirname(socket_path))
        # Ansible takes a plugin's type and name from the module of its class.
        return type("Connection", (FastPath, base), {"broker_path": socket_path, "__module__": base.__module__})
    return base
