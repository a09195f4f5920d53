"""Lets the forks of a run share what each would otherwise work out for itself. Ansible has no place for that."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import struct
import tempfile
import zlib

# A record's key, and the size and checksum of its value.
_HEAD = struct.Struct("16sII")


class Store:
    """Records that any process appends to one file. The file has no name, since a template can hold a secret."""

    def __init__(self, directory: str) -> None:
        self.file = tempfile.TemporaryFile("a+b", buffering=0, dir=directory)
        # The mode does not give a file without a name the flag.
        fcntl.fcntl(self.file, fcntl.F_SETFL, os.O_APPEND)
        self.values: dict[bytes, bytes] = {}
        self.offset = 0

    def get(self, key: bytes) -> bytes | None:
        digest = _digest(key)
        if digest not in self.values:
            self.read()
        return self.values.get(digest)

    def put(self, key: bytes, value: bytes) -> None:
        with contextlib.suppress(OSError):  # With a full disk, each fork works it out again.
            self.file.write(_HEAD.pack(_digest(key), len(value), zlib.crc32(value)) + value)

    def read(self) -> None:
        """Takes in the new records, up to one that is incomplete. The main process does it for its later forks."""
        start, position = self.offset, 0
        data = os.pread(self.file.fileno(), os.fstat(self.file.fileno()).st_size - start, start)
        while position + _HEAD.size <= len(data):
            digest, size, checksum = _HEAD.unpack_from(data, position)
            end = position + _HEAD.size + size
            value = data[end - size : end]
            if end > len(data) or zlib.crc32(value) != checksum:
                break
            self.values[digest], position = value, end
        self.offset = start + position


def _digest(key: bytes) -> bytes:
    return hashlib.blake2b(key, digest_size=16).digest()
