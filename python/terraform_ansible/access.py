"""The client of the Go package sshaccess, which decides how each host is reached. Forks may use it too."""

from __future__ import annotations

import json
import socket
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from . import shared_fork
from .run import MANIFEST


def ask(kind: str, request: dict[str, Any] | str) -> dict[str, Any]:
    """Send one question, and wait for the reply. The kinds are the fields of sshaccess.question."""
    with socket.socket(socket.AF_UNIX) as controller:
        controller.settimeout(None)  # A plugin may have set a default.
        controller.connect(MANIFEST["access_socket"])
        controller.sendall(json.dumps({kind: request}).encode())
        shared_fork.await_reply(controller)
        with controller.makefile("rb") as stream:
            reply: dict[str, Any] = json.load(stream)
    if reply.get("error"):
        raise AnsibleConnectionFailure(reply["error"])
    return reply
