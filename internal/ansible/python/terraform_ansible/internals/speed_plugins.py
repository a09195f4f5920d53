"""Remembers what is in Ansible's own directories. The plugin loader lists them again for most names, in every fork."""

from __future__ import annotations

import functools
import glob
import pkgutil
from collections.abc import Iterable
from typing import Any

from ansible.plugins import loader

from . import INSTALLATION, module_with


def install() -> None:
    if loader.glob is not glob or loader.pkgutil is not pkgutil:
        raise LookupError("the plugin loader lists directories in another way")
    loader.glob = module_with(glob, iglob=_iglob)
    loader.pkgutil = module_with(pkgutil, iter_modules=_iter_modules)


def _iglob(pattern: str) -> Iterable[str]:
    return _matches(pattern) if pattern.startswith(INSTALLATION) else glob.iglob(pattern)


def _iter_modules(path: list[str], prefix: str = "") -> Iterable[Any]:
    if all(directory.startswith(INSTALLATION) for directory in path):
        return _modules(tuple(path), prefix)
    return pkgutil.iter_modules(path, prefix)


@functools.cache
def _matches(pattern: str) -> tuple[str, ...]:
    return tuple(glob.iglob(pattern))


@functools.cache
def _modules(path: tuple[str, ...], prefix: str) -> tuple[Any, ...]:
    return tuple(pkgutil.iter_modules(path, prefix))
