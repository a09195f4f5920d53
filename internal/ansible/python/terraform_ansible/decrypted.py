"""Tells the provider the values that Ansible decrypts, so that it can mask them and leave out the diffs that hold them."""

from __future__ import annotations

import json
import socket
from collections.abc import Iterator
from typing import Any

import yaml

from .internals import vault
from .run import MANIFEST

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NO_SECRET = ("tag:yaml.org,2002:bool", "tag:yaml.org,2002:null")
_reported: set[int] = set()


def install() -> None:
    if MANIFEST["secrets_socket"]:
        vault.install(_report)


def _report(plaintext: bytes) -> None:
    """Forks decrypt too, and only the main process may send events, so this has a socket of its own."""
    if hash(plaintext) in _reported:
        return
    with socket.socket(socket.AF_UNIX) as controller:
        controller.settimeout(None)
        controller.connect(MANIFEST["secrets_socket"])
        controller.sendall(json.dumps(secrets_in(plaintext.decode(errors="replace"))).encode())
        if not controller.recv(1):
            raise ConnectionError("the controller did not take the decrypted values")
    _reported.add(hash(plaintext))


def secrets_in(plaintext: str) -> list[str]:
    """Return the values of a file of variables or tasks. Any other text is a secret as a whole."""
    try:
        root = yaml.compose(plaintext, Loader=_Loader)
    except yaml.YAMLError:
        root = None
    if not isinstance(root, yaml.CollectionNode):
        return [plaintext]
    values = list(dict.fromkeys(_values(root, set(), is_tasks=isinstance(root, yaml.SequenceNode))))
    # A password may look like YAML by chance.
    return values if "\n" in plaintext.strip() else [plaintext, *values]


def _values(node: Any, seen: set[int], is_tasks: bool) -> Iterator[str]:
    if id(node) in seen:  # An alias may lead back to its own parent.
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _values(item, seen, is_tasks)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if not (is_tasks and key.value in ("name", "hosts")):  # They are in every progress line.
                yield from _values(value, seen, is_tasks=False)
    elif node.tag not in _NO_SECRET:
        yield node.value
