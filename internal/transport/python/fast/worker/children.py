"""Lets a module start its commands without copying its process, which takes longer than most of them run.

Python has to copy it for a preexec_fn. Ansible's run_command always passes one, though only to set a umask, if any.
"""

import os
import subprocess
import sys
import types
from typing import Any


def sets_umask(umask: int) -> Any:
    def set_umask() -> None:
        if umask:
            os.umask(umask)

    return set_umask


def does_nothing(function: Any) -> bool:
    """Whether the function has the very code of set_umask, and no umask."""
    code, known = getattr(function, "__code__", None), sets_umask(0).__code__
    parts = ("co_code", "co_consts", "co_names", "co_freevars")
    return all(getattr(code, part, None) == getattr(known, part) for part in parts) and not function.__closure__[0].cell_contents


def popen(*args: Any, **options: Any) -> Any:
    if does_nothing(options.get("preexec_fn")):
        del options["preexec_fn"]
    return subprocess.Popen(*args, **options)


def speed_up(module: str) -> None:
    """Takes the name of the module that has run_command. All other code keeps the real subprocess."""
    names = vars(sys.modules[module]) if module in sys.modules else {}
    if names.get("subprocess") is subprocess:
        names["subprocess"] = types.SimpleNamespace(**dict(vars(subprocess), Popen=popen))
