"""Tells the provider the secrets that only Ansible comes across, and tells Ansible the provider's.

The former are what it decrypts, the passwords in its variables, and what it has registered to be masked.
"""

from __future__ import annotations

import json
import re
import socket
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from .internals import masking, vault
from .run import MANIFEST

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NO_SECRET = ("tag:yaml.org,2002:bool", "tag:yaml.org,2002:null")
_PASSWORD_VARIABLES = [
    f"ansible_{kind}{word}"
    for kind in ("", "ssh_", "become_", "sudo_", "su_", "winrm_")
    for word in ("password", "pass")
]
_ANOTHER_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
# A shorter secret would garble what the user's callbacks print.
_SHORTEST_REGISTERED = 7

_reported: set[int] = set()
_registry: masking.Registry | None = None


def install() -> None:
    global _registry
    if not MANIFEST["secrets_socket"]:
        return
    vault.install(_report_decrypted)
    if masking.IS_ON:
        _registry = masking.Registry()
        _registry.add(secret for secret in MANIFEST["secrets"] or () if len(secret.strip()) >= _SHORTEST_REGISTERED)


def report_registered() -> None:
    """Call it in the main process, before an event that could hold one of them."""
    if _registry and (secrets := _registry.take_new()):
        send("Registered", texts=secrets)


def _report_decrypted(plaintext: bytes) -> None:
    if hash(plaintext) not in _reported:
        found = secrets_in(plaintext.decode(errors="replace"))
        send("Decrypted", variables=[{"name": name, "value": value} for name, value in found])
        _reported.add(hash(plaintext))


def report_passwords_in(variables: Mapping[str, Any]) -> None:
    """Report a host's passwords before any task uses them. No template is run for that: it might look something up."""
    for name in _PASSWORD_VARIABLES:
        value = variables.get(name)
        if isinstance(value, str) and (other := _ANOTHER_VARIABLE.fullmatch(value)):
            value = variables.get(other[1])
        if isinstance(value, (str, int)) and not isinstance(value, bool) and "{{" not in str(value):
            report_password(value)


def report_password(password: Any) -> None:
    if password and MANIFEST["secrets_socket"] and hash(str(password)) not in _reported:
        send("Secret", text=str(password))
        _reported.add(hash(str(password)))


def send(kind: str, **fields: Any) -> None:
    """Forks find secrets too, and only the main process may send events, so this has a socket of its own."""
    with socket.socket(socket.AF_UNIX) as controller:
        controller.settimeout(None)
        controller.connect(MANIFEST["secrets_socket"])
        controller.sendall(json.dumps({"kind": kind, "fields": fields}).encode())
        if not controller.recv(1):
            raise ConnectionError("the controller did not take a secret")


def secrets_in(plaintext: str) -> list[tuple[str, str]]:
    """Return the names and values in a file of variables or tasks.

    Any other text is a secret as a whole, with no name.
    """
    try:
        root = yaml.compose(plaintext, Loader=_Loader)
    except yaml.YAMLError:
        root = None
    if not isinstance(root, yaml.CollectionNode):
        return [("", plaintext)]
    values = list(dict.fromkeys(_values("", root, set(), is_tasks=isinstance(root, yaml.SequenceNode))))
    # A password may look like YAML by chance.
    return values if "\n" in plaintext.strip() else [("", plaintext), *values]


def _values(name: str, node: Any, seen: set[int], is_tasks: bool) -> Iterator[tuple[str, str]]:
    if id(node) in seen:  # An alias may lead back to its own parent.
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _values(name, item, seen, is_tasks)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if not (is_tasks and key.value in ("name", "hosts")):  # They are in every progress line.
                yield from _values(f"{name}.{key.value}".lstrip("."), value, seen, is_tasks=False)
    elif node.tag not in _NO_SECRET:
        yield name, node.value
