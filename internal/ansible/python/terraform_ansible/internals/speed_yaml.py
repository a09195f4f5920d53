"""Keeps the YAML that Ansible parses at every start, whatever the playbook, in the cache."""

from __future__ import annotations

import hashlib
import pickle
import sys
from collections.abc import Callable
from typing import Any

import yaml
from ansible.release import __version__

from .. import cache
from . import INSTALLATION, around, module_with

# They parse the definitions of Ansible's settings, and each collection's list of renamed plugins.
_CALLERS = ("ansible.config.manager", "ansible.utils.collection_loader._collection_meta")


def keep_definitions() -> None:
    """Call it before Ansible is imported."""

    @around(yaml, "load", required=False)
    def _load(load: Callable[..., Any], stream: Any, *args: Any, **kwargs: Any) -> Any:
        if list(kwargs) != ["Loader"] or sys._getframe(2).f_globals.get("__name__") not in _CALLERS:
            return load(stream, *args, **kwargs)
        return _parse_once(stream.read() if hasattr(stream, "read") else stream, **kwargs)


def keep_documentation() -> None:
    """A plugin's options are defined in its documentation. It needs ansible-core 2.19, where a text knows its file."""
    from ansible._internal._datatag._tags import Origin
    from ansible.plugins import loader
    from ansible.utils import plugin_docs

    def load(text: Any, Loader: type) -> Any:
        is_ansibles = str(getattr(Origin.get_tag(text), "path", "")).startswith(INSTALLATION)
        return _parse_once(text, Loader) if is_ansibles else yaml.load(text, Loader)

    loader.yaml = plugin_docs.yaml = module_with(yaml, load=load)


def _parse_once(text: str | bytes, Loader: type) -> Any:
    key = (__version__, sys.version, yaml.__version__, Loader.__name__, hashlib.blake2b(pickle.dumps(text)).digest())
    if stored := cache.get(key):
        return pickle.loads(stored)
    data = yaml.load(text, Loader)
    cache.put(key, pickle.dumps(data))
    return data
