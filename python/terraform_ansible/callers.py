"""Tells from Python's stack on whose behalf a file is opened, a program is started, or a variable is read."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from types import FrameType

# These only do what their caller says.
_GO_BETWEENS = frozenset((
    "terraform_ansible", "os", "posixpath", "genericpath", "pathlib", "glob", "shutil", "filecmp", "codecs", "io",
    "configparser", "fileinput", "tarfile", "zipfile", "gzip", "bz2", "lzma", "contextlib",
))  # fmt: skip
_ANSIBLE = re.compile(r"(ansible|ansible_collections\.\w+\.\w+|jinja2)\.(.*)")
# The parts of Ansible, and of a collection, that read files for their own purposes.
_MACHINERY = re.compile(
    r"((plugins\.)?module(s|_utils)|plugins\.(loader|cache|callback|connection|become)|config|errors|_internal\._errors"
    r"|(parsing|utils)\.plugin_docs|utils\.(collection_loader|display)|galaxy\.(api|token))\b"
)
_PLUGIN = re.compile(r"ansible\S*\.plugins\.(lookup|filter|test|vars|inventory|action)\b")
# These start programs that touch none of the playbook's files: connections, and the search for a shared library.
_NO_PLUGIN = re.compile(
    r"(ansible\S*\.plugins\.connection|terraform_ansible\.(connection|transport)|(ansible_)?mitogen|ctypes)\b"
)


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _modules() -> Iterator[str]:
    return (str(frame.f_globals.get("__name__")) for frame in _frames())


def wants_content() -> bool:
    """Tell whether Ansible's loader, an action or a plugin is asking, and not a library or a module for itself."""
    caller = next((name for name in _modules() if name.partition(".")[0] not in _GO_BETWEENS), "")
    part = _ANSIBLE.match(caller)
    return bool(part and not _MACHINERY.match(part[2]))


def is_plugin() -> bool:
    """Tell whether a lookup or another plugin is at work, and has not passed that work on."""
    nearest = next((name for name in _modules() if _PLUGIN.match(name) or _NO_PLUGIN.match(name)), "")
    return bool(_PLUGIN.match(nearest))


def is_env_lookup() -> bool:
    """Every read of a variable asks this, so it looks no further than the calls that os.environ.get() takes."""
    frame: FrameType | None = sys._getframe(2)
    for _ in range(4):
        if frame is None:
            break
        if frame.f_code.co_filename.endswith("/lookup/env.py"):
            return True
        frame = frame.f_back
    return False
