"""Notices when a Python that started now would differ from this one.

The process can tell which code it has loaded, where it looked for it, and which paths its environment names. It cannot
tell what a native library such as OpenSSL has read or looked for, so any change to the system's configuration counts.
"""

import os
import site
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

CONFIGURATION = ["/etc", "/usr/local/etc", sys.base_prefix + "/etc", sys.base_prefix + "/ssl"]
# The C library remembers that a locale was missing.
LOCALES = ["/usr/lib/locale", "/usr/lib/locale/locale-archive"]
# From inotify.h: modify, attrib, moved from and to, create, delete, and delete and move of the directory itself.
INOTIFY_CHANGES = 0x2 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800


class Watch:
    def __init__(self, temp: str, configuration: "Iterable[str]" = CONFIGURATION) -> None:
        self.watched: set[tuple[str, bool]] = set()
        # The same in two values. Each object that the server touches after a fork costs it a page fault.
        self.entries = ""
        self.first = b""
        self.descriptors: list[int] = []
        # Files come and go in these all the time. They only matter when they are made, replaced or locked.
        busy = {os.path.realpath(path) for path in (".", temp, os.path.expanduser("~"))}
        named = {path for value in os.environ.values() for path in value.split(":") if path}
        for path in [temp, *named]:
            self.add([path], content=not os.path.isdir(path) or os.path.realpath(path) not in busy)
        self.add([sys.executable, sys.prefix + "/pyvenv.cfg", *LOCALES, *sys.path])
        for directory in [site.getusersitepackages(), *site.getsitepackages()]:
            names = os.listdir(directory) if os.access(directory, os.R_OK) else []
            self.add([directory, *(directory + "/" + name for name in names if name.endswith(".pth"))])
        self.add_trees(list(configuration))
        self.add_loaded_code()

    def add(self, paths: "Iterable[str]", content: bool = True) -> None:
        entries = []
        for path in paths:
            if (path, content) not in self.watched:
                self.watched.add((path, content))
                entries.append(("+" if content else "-") + path)
        self.entries += "".join(entry + "\0" for entry in entries)
        self.first += b"".join(map(signature, entries))

    def add_loaded_code(self, skip: str = "") -> None:
        """Adds the Python files and libraries that are loaded now, except for those under skip."""
        paths = [vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys)]
        paths += [
            *sys.path_importer_cache,
            *(line[line.index(" /") + 1 :] for line in proc_lines("maps") if " /" in line),
        ]
        self.add(path for path in paths if path and not (skip and path.startswith(skip)))

    def add_trees(self, roots: "list[str]") -> None:
        # A directory reports no change to a file that is mounted in it, as a container's /etc/hosts is.
        mounts = [line.split()[1] for line in proc_lines("mounts")]
        self.add([*roots, *(path for path in mounts if path.startswith(tuple(roots)))])
        trees = [entry for root in roots for entry in os.walk(root)]
        if not self.notify([directory for directory, _, _ in trees]):
            self.add(directory + "/" + name for directory, more, files in trees for name in more + files)

    def notify(self, directories: "list[str]") -> bool:
        """Asks Linux to report changes, which spares looking at thousands of files before each module."""
        try:
            import ctypes

            libc = ctypes.CDLL(None)
            fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        except (ImportError, AttributeError, OSError):
            return False
        if fd < 0:
            return False
        if any(libc.inotify_add_watch(fd, os.fsencode(directory), INOTIFY_CHANGES) < 0 for directory in directories):
            os.close(fd)
            return False
        self.descriptors.append(fd)
        return True

    def changed(self) -> bool:
        for fd in self.descriptors:
            try:
                return bool(os.read(fd, 4096))
            except BlockingIOError:
                pass
        return b"".join(map(signature, self.entries.split("\0")[:-1])) != self.first


def signature(entry: str) -> bytes:
    """Takes a path, after + if its content counts and - if not."""
    try:
        stat = os.stat(entry[1:])
    except OSError:
        return b";"
    details = (stat.st_size, stat.st_ctime_ns) if entry[0] == "+" else (stat.st_mode, stat.st_uid)
    return b"%d %d %d;" % (stat.st_ino, *details)


def proc_lines(name: str) -> "list[str]":
    try:
        with open("/proc/self/" + name, "rb") as file:
            return [os.fsdecode(line) for line in file.read().splitlines()]
    except OSError:
        return []  # Not Linux.
