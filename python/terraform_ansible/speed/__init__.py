"""Speeds up Ansible's own processes. Nothing here may change a result.

prepared_forks  does once, in the main process, what each fork would do for itself
module_zips     keeps the zips of Ansible's own modules for later runs
shared_forks    runs a task for several hosts in one fork, as far as sharing_rules allows

Each part turns itself off when Ansible is not as it expects. All are off on a release that they were not checked
against, and with transport = "stock".
"""

from __future__ import annotations

import importlib

from ansible.release import __version__

from ..internals import has_new_templating, optional, release
from ..run import MANIFEST, emit


def install() -> None:
    newest = MANIFEST["newest_version"]
    if release() > release(newest):
        emit("LogLine", line=f"the patches for speed are off: ansible-core {__version__} is newer than {newest}")
        return
    parts = ["prepared_forks", "module_zips", "shared_forks"] if has_new_templating() else ["prepared_forks"]
    for part in parts:
        with optional(part.replace("_", " ")):  # The import can fail too.
            importlib.import_module("." + part, __package__).install()
