"""Runs a module in a fork of the server as a new Python would run it, from its start to its shutdown."""

import atexit
import gc
import importlib
import itertools
import os
import runpy
import sys
import tempfile
import time
import weakref
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from .wire import Header

FORK_MARK = __name__ + ".fork"


def run_module(step: "Header", params: bytes, archive: str) -> None:
    """Does the job of the script that Ansible wraps around a module's zip, as payload.py has described it."""
    sys.argv = [step["script"] or ""]
    forget_host()
    entry = step["entry"]
    target = importlib.import_module(entry["module"])
    if "function" in entry:
        getattr(target, entry["function"])(json_params=params, modlib_path=archive, **entry["arguments"])
        return
    setattr(target, entry["attribute"], params)
    runpy.run_module(step["name"], {"_module_fqn": step["name"], "_modlib_path": archive}, "__main__", alter_sys=True)
    print(entry["no_exit"])
    sys.exit(1)


def forget_host() -> None:
    """Clears what the standard library remembers of the host."""
    vars(importlib.import_module("platform"))["_uname_cache"] = None
    tempfile.tempdir = None
    time.tzset()
    if not hasattr(os, "register_at_fork"):
        importlib.import_module("random").seed()  # From 3.7 Python does it as it forks.


def interpret(body: "Callable[[], None]") -> int:
    """Runs body as Python runs a script, then does the parts of Python's shutdown that a module can notice."""
    # Marks the end of the inherited modules. To list them would copy a page for each.
    sys.modules[FORK_MARK] = sys
    gc.enable()
    status = 0
    try:
        body()
    except SystemExit as leaving:
        if isinstance(leaving.code, int):
            status = leaving.code & 0xFF
        elif leaving.code is not None:
            print(leaving.code, file=sys.stderr)
            status = 1
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        status = 1
    threading: Any = sys.modules.get("threading")
    if threading:
        threading._shutdown()
    atexit._run_exitfuncs()
    flush()
    unload(new_modules())
    flush()
    return status


def new_modules() -> "list[str]":
    """The names of what the module has imported, in that order."""
    names = reversed(sys.modules if sys.version_info >= (3, 8) else list(sys.modules))
    added = list(itertools.takewhile(lambda name: name != FORK_MARK, names))
    # six gives modules such as os a second name.
    return [name for name in reversed(added) if is_own_name(name)]


def is_own_name(name: str) -> bool:
    return type(sys.modules[name]) is type(sys) and vars(sys.modules[name]).get("__name__") == name


def unload(names: "list[str]") -> None:
    """Frees what the module imported, in Python's order, which writes out the files that it never closed."""
    imported = [weakref.ref(sys.modules.pop(name)) for name in names]
    gc.collect()
    for reference in reversed(imported):
        survivor = reference()
        if survivor:
            vars(survivor).update({name: None for name in vars(survivor) if not name.startswith("__")})


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        try:
            if stream:
                stream.flush()
        except (OSError, ValueError):
            pass  # The module closed it.
