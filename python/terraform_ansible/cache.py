"""Keeps, from one run to the next, what is worked out from the code of the provider and of Ansible.

Nothing that may hold a secret belongs here. A key holds all that its value depends on, so nothing is ever out of date.
Whatever cannot be read or written is worked out again.
"""

from __future__ import annotations

import _imp
import contextlib
import functools
import hashlib
import marshal
import os
import sys
import tempfile
import time
import zlib
from importlib.machinery import FileFinder, SourceFileLoader
from types import CodeType

from .run import MANIFEST

_KEPT_FOR_SECONDS = 30 * 24 * 3600


def has(key: object) -> bool:
    return os.path.exists(_path(key))


def get(key: object) -> bytes | None:
    with contextlib.suppress(OSError), open(_path(key), "rb") as file:
        checksum, value = file.read(4), file.read()
        if checksum == _checksum(value):
            return value
    return None


def put(key: object, value: bytes) -> None:
    with contextlib.suppress(OSError):
        _remove_old_entries(MANIFEST["cache_dir"])
        with tempfile.NamedTemporaryFile(dir=MANIFEST["cache_dir"], delete=False) as file:
            file.write(_checksum(value) + value)
        os.replace(file.name, _path(key))


def _path(key: object) -> str:
    return os.path.join(MANIFEST["cache_dir"], hashlib.blake2b(ascii(key).encode(), digest_size=20).hexdigest())


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value, 1).to_bytes(4, "big")


@functools.cache
def _remove_old_entries(directory: str) -> None:
    """Remove what was written a month ago, used or not: the next run that needs an entry makes it again."""
    for entry in list(os.scandir(directory)):
        with contextlib.suppress(OSError):
            if entry.stat().st_mtime < time.time() - _KEPT_FOR_SECONDS:
                os.unlink(entry)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        key = ("bytecode", sys.version, sys.flags.optimize, hashlib.blake2b(source).digest())
        if stored := get(key):
            code: CodeType = marshal.loads(stored)
            vars(_imp)["_fix_co_filename"](code, self.path)  # As importlib does for a .pyc that has moved.
            return code
        code = compile(source, self.path, "exec", dont_inherit=True)
        put(key, marshal.dumps(code))
        return code


def keep_bytecode(package: str) -> None:
    """Takes our package's directory. Each run has a new one, so Python's own __pycache__ would never be read."""
    for directory, _, _ in os.walk(package):
        sys.path_importer_cache[directory] = FileFinder(directory, (_Loader, [".py"]))
