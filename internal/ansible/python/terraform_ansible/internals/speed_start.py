"""Shortens the start and the end of Ansible's programs. sitecustomize.py calls it before any of Ansible's code runs.

It is left out if Python ignores PYTHONPATH, as under pipx, so nothing may depend on it.
"""

from __future__ import annotations

import atexit
import gc
import hashlib
import pickle
import sys
from collections.abc import Callable
from typing import Any

import yaml

from .. import cache
from . import around

# They parse the definitions of Ansible's settings, and each collection's list of renamed plugins.
_CALLERS = ("ansible.config.manager", "ansible.utils.collection_loader._collection_meta")


def install(loads_plugins: bool) -> None:
    # Importing makes many objects and little garbage. startup.py turns it on again.
    gc.disable()
    if not loads_plugins:
        atexit.register(gc.freeze)  # No object has anything to do at the end.

    @around(yaml, "load", required=False)
    def _load(load: Callable[..., Any], stream: Any, *args: Any, **kwargs: Any) -> Any:
        if list(kwargs) != ["Loader"] or sys._getframe(2).f_globals.get("__name__") not in _CALLERS:
            return load(stream, *args, **kwargs)
        return _parse_once(load, stream.read() if hasattr(stream, "read") else stream, **kwargs)


def _parse_once(load: Callable[..., Any], text: str | bytes, Loader: type) -> Any:
    key = ("yaml", sys.version, yaml.__version__, Loader.__name__, hashlib.blake2b(pickle.dumps(text)).digest())
    if stored := cache.get(key):
        return pickle.loads(stored)
    data = load(text, Loader)
    cache.put(key, pickle.dumps(data))
    return data
