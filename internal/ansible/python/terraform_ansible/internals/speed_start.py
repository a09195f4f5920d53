"""Shortens the start and the end of Ansible's programs. sitecustomize.py calls it before any of Ansible's code runs.

It is left out if Python ignores PYTHONPATH, as under pipx, so nothing may depend on it.
"""

from __future__ import annotations

import atexit
import gc


def install(loads_plugins: bool) -> None:
    # Importing makes many objects and little garbage. startup.py turns it on again.
    gc.disable()
    if not loads_plugins:
        atexit.register(gc.freeze)  # No object has anything to do at the end.
    from . import speed_yaml

    speed_yaml.keep_definitions()
