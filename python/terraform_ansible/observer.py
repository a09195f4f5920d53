"""Notes what this process and its forks ask the file system.

It imports nothing of Ansible's, so the same code observes ansible-playbook, a module that runs on the controller, and
ansible-galaxy. Notes are lines of JSON, appended to one file, which needs no lock and outlives a killed process.
Package observe reads them, and its type Note describes their fields. Which of them count is decided in Go.
"""

from __future__ import annotations

import contextlib
import errno
import glob
import importlib.util
import itertools
import json
import os
import pwd
import re
import shlex
import shutil
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import callers, file_checks

# Holds, as JSON, the arguments of install() for a process that sitecustomize.py is to observe.
VARIABLE = "TF_ANSIBLE_OBSERVER"

_stat, _readlink, _listdir, _realpath = os.stat, os.readlink, os.listdir, os.path.realpath

_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)
# JSON cannot hold a name that is not UTF-8. Package paths takes these characters for its bytes.
_BYTES = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
# Python's own search for modules lists the directories of sys.path, which may hold the working directory.
_IMPORTERS = ("importlib", "_frozen_importlib", "zipimport", "pkg_resources")
# Programs that modules run for every file, and that neither write it nor depend on its content.
_HARMLESS_PROGRAMS = ("lsattr", "file")
# What Ansible runs before and after a local module. One that is missed here only counts as a short local command.
_HOUSEKEEPING = re.compile(r"\S+ -c '(echo (~|PLATFORM|FOUND)|\( umask 77 |(chmod \S+|rm -f -r) \S*ansible-tmp-)")
# What the kernel makes up at each read.
_NO_FILES = ("/proc/", "/sys/", "/dev/null", "/dev/std", "/dev/fd/", "/dev/tty", "/dev/pt")
# Linux gives files their times from this clock, which is a few milliseconds behind the exact one.
_CLOCK_REALTIME_COARSE = 5


class _Thread(threading.local):
    quiet = False
    # Inside realpath, only the links count: whether a parent directory exists makes no difference to the result.
    resolving = False
    last_path: Any = None


_thread = _Thread()
_notes_file = ""
_skipped: tuple[str, ...] = ()
_program_dirs: frozenset[str] = frozenset()
_context: dict[str, Any] = {}
# Holds the use, the path, the pattern, and whether it was for the content.
_noted: set[tuple[str, str, str, bool]] = set()
_command_numbers = itertools.count()


def install(notes_file: str, skipped: Iterable[str] = (), check_socket: str = "", **context: Any) -> None:
    """Start observing. Nothing in the skipped directories is noted, and each note carries the context."""
    global _notes_file, _skipped, _program_dirs
    libraries = [os.path.dirname(os.__file__), *(path for path in sys.path if path.endswith(("-packages", ".zip")))]
    staging = [
        os.path.expanduser(f"~{user}/{name}") for user in ("", _user()) for name in (".ansible/tmp", ".ansible_async")
    ]
    own = [os.path.dirname(notes_file), sys.argv[0] if os.path.isabs(sys.argv[0]) else "", sys.pycache_prefix]
    roots = filter(None, (*libraries, *staging, *own, *skipped))
    _skipped = (*_NO_FILES, *{resolve(root) + os.sep for root in roots for resolve in (str, _realpath)})
    _program_dirs = frozenset(os.get_exec_path()) - {os.getcwd()}
    _notes_file = notes_file
    file_checks.install(check_socket)
    set_context(**context)
    for prefix in {sys.prefix, sys.base_prefix}:
        write("installation", path=_portable(prefix))

    for name, use in (("stat", "looked_at"), ("access", "looked_at"), ("lstat", "link"), ("readlink", "link")):
        _Question.replace(name, use)
    _wrap(os.path, "realpath", _resolve)
    _wrap(stat, "S_IMODE", _permissions)
    _wrap(glob, "iglob", _glob)
    _wrap(shutil, "rmtree", _remove_tree)
    _wrap(subprocess.Popen, "__init__", _start_command)
    _wrap(subprocess.Popen, "wait", _await_command)
    _wrap(subprocess.Popen, "poll", _await_command)
    _wrap(type(os.environ), "__getitem__", _get_variable)
    sys.addaudithook(_audit)


def _user() -> str:
    """Ansible puts a local module's files in the account's own home, whatever HOME says."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return ""


def set_context(**context: Any) -> dict[str, Any]:
    """Say on whose behalf files are used from now on. Returns the context that was in force."""
    global _context, _noted
    earlier, _context, _noted = _context, context, set()
    return earlier


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Note nothing of what this thread does meanwhile."""
    earlier, _thread.quiet = _thread.quiet, True
    try:
        yield
    finally:
        _thread.quiet = earlier


def is_skipped(path: str) -> bool:
    return path.startswith(_skipped)


def now() -> int:
    """Return a time that no file which is written from now on can be older than."""
    return time.clock_gettime_ns(_CLOCK_REALTIME_COARSE) if sys.platform == "linux" else time.time_ns()


def write(use: str, **fields: Any) -> None:
    """Append a note. If that fails, remove the file, which takes no space and tells the controller."""
    line = (json.dumps({"use": use, **_context, **fields}) + "\n").encode()
    with quiet():
        try:
            # Not kept open: a module that becomes a daemon closes all descriptors.
            notes = os.open(_notes_file, os.O_WRONLY | os.O_APPEND)
            try:
                complete = os.write(notes, line) == len(line)
            finally:
                os.close(notes)
        except OSError:
            complete = False
        if not complete:
            with contextlib.suppress(OSError):
                os.unlink(_notes_file)


def note(use: str, path: Any, pattern: str = "", content: bool | None = None, **fields: Any) -> None:
    """Note a use of a path, with its present state, unless that was done in this context.

    content says that the playbook has a use for what is read or listed. If it is None, the stack tells.
    """
    if _thread.quiet:
        return
    try:
        path = os.fsdecode(path)
        if path.startswith(_skipped):
            return
        path = _absolute(path)
        if (path + os.sep).startswith(_skipped):
            return
        if content is None:
            content = use in ("read", "listed") and callers.wants_content()
        if (use, path, pattern, content) in _noted:
            return
        _noted.add((use, path, pattern, content))
        if use in ("looked_at", "executable") and os.path.dirname(path) in _program_dirs:
            return  # A search for a program.
        with quiet():
            fields.update(_state(use, path), path=_portable(path))
    except (TypeError, ValueError, OSError):
        return  # It is a descriptor, or no path at all. The operation itself will say so.
    if pattern:
        fields["pattern"] = _portable(pattern)
    write(use, content=content, **fields)
    file_checks.before(use, fields["path"], fields.get("pattern", ""), fields, by_module="module" in _context)


def _absolute(path: str) -> str:
    before, parent, after = (path + "/").rpartition("/../")
    if parent:  # After a link, ".." is the parent of its target.
        path = os.path.join(os.path.realpath(before + parent), after)
    return os.path.abspath(path)


def _portable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "surrogateescape").translate(_BYTES)


def _state(use: str, path: str) -> dict[str, Any]:
    state: dict[str, Any] = {}
    if use == "link":
        with contextlib.suppress(OSError):
            state["target"] = _portable(_readlink(path))
    try:
        info = _stat(path)
        if use == "listed" and stat.S_ISDIR(info.st_mode):
            state["names"] = [_portable(name) for name in _listdir(path)]
    except OSError as error:
        return {**state, "kind": "" if error.errno in _NOT_THERE else "?"}
    state["kind"] = "file" if stat.S_ISREG(info.st_mode) else "dir" if stat.S_ISDIR(info.st_mode) else "other"
    state["stamp"] = {"size": info.st_size, "modified": info.st_mtime_ns, "changed": info.st_ctime_ns}
    return state


class _Question:
    """Stands in for a function of os that raises no audit event.

    It is an object because pathlib keeps such functions in a class, where one written in Python would become a method.
    """

    def __init__(self, original: Callable[..., Any], use: str) -> None:
        self.original, self.use, self.__name__ = original, use, original.__name__

    @classmethod
    def replace(cls, name: str, use: str) -> None:
        question = cls(getattr(os, name), use)
        for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if question.original in supported:
                supported.add(question)
        setattr(os, name, question)

    def __call__(self, path: Any, *args: Any, **options: Any) -> Any:
        if not options or options.get("dir_fd") is None:
            _thread.last_path = path
            if args and args[0] & os.X_OK:  # Only access() has a second argument.
                note("executable", path)
            elif not _thread.resolving or self.original is _readlink:
                note(self.use if options.get("follow_symlinks", True) else "link", path)
        return self.original(path, *args, **options)


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    def replacement(*args: Any, **options: Any) -> Any:
        return wrapper(original, *args, **options)

    vars(replacement).update(getattr(original, "__dict__", {}))
    setattr(owner, name, replacement)


def _resolve(realpath: Callable[..., Any], *args: Any, **options: Any) -> Any:
    earlier, _thread.resolving = _thread.resolving, True
    try:
        return realpath(*args, **options)
    finally:
        _thread.resolving = earlier


def _get_variable(get: Callable[[Any, Any], Any], environ: Any, name: Any) -> Any:
    if callers.is_env_lookup() and ("variable", name, "", False) not in _noted:
        _noted.add(("variable", name, "", False))
        write("variable", path=_portable(os.fsdecode(name)))
    return get(environ, name)


def _permissions(permissions: Callable[[int], int], mode: int) -> int:
    """Code that copies a file's permissions takes them out of the mode that it has just asked for."""
    note("executable", _thread.last_path)
    return permissions(mode)


def _glob(iglob: Callable[..., Any], pathname: Any, **options: Any) -> Any:
    """A pattern tells only of the names that match it, though the whole directory is listed to find them."""
    if _thread.quiet or any(options.values()):
        return iglob(pathname, **options)
    directory, name = os.path.split(os.fsdecode(pathname))
    for parent in glob.glob(directory) if glob.has_magic(directory) else [directory]:
        if glob.has_magic(name):
            note("listed", parent, name)
        else:
            note("looked_at", os.path.join(parent, name))
    with quiet():
        return iter(list(iglob(pathname, **options)))


def _remove_tree(rmtree: Callable[..., None], path: Any, *args: Any, **options: Any) -> None:
    note("written", path, whole=True)
    with quiet():
        rmtree(path, *args, **options)


def _start_command(start: Callable[..., None], process: Any, args: Any, *more: Any, **options: Any) -> None:
    """What another program writes cannot be seen, so note when it runs. A connection writes nothing here."""
    given = [args] if isinstance(args, (str, bytes, os.PathLike)) else args
    if not _thread.quiet and isinstance(given, (list, tuple)) and given:
        words, directory = [os.fsdecode(word) for word in given], os.fsdecode(options.get("cwd") or ".")
        by_module = "module" in _context
        if not by_module and callers.is_plugin():
            is_command = "task" in _context
            _note_named_files(_shell_words(words[0]) if options.get("shell") else words, directory)
        elif options.get("shell"):  # This is how the local connection starts a task.
            is_command = not _HOUSEKEEPING.match(words[0])
        else:
            is_command = by_module and os.path.basename(words[0]) not in _HARMLESS_PROGRAMS
            if is_command or "task" not in _context:
                _note_arguments(words, directory)
        if is_command and (by_module or callers.is_plugin()):
            script = words[0] if options.get("shell") else words[2] if words[1:2] == ["-c"] and words[2:] else ""
            file_checks.before_command(_shell_words(script) if script else words[1:], directory)
        if is_command:
            process.terraform_command = _note_command(starts_module=VARIABLE in words[0])
    with quiet():
        start(process, args, *more, **options)


def _note_command(starts_module: bool = False) -> str:
    command = f"{os.getpid()}.{next(_command_numbers)}"
    write("command", command=command, time=now(), starts_module=starts_module)
    return command


def _await_command(wait: Callable[..., Any], process: Any, *args: Any, **options: Any) -> Any:
    status = wait(process, *args, **options)
    if status is not None and "terraform_command" in vars(process):
        write("command_ended", command=vars(process).pop("terraform_command"), time=time.time_ns())
        file_checks.ask("command")
    return status


def _shell_words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return [os.path.expanduser(word) for word in lexer]
    except ValueError:  # The shell will say what is wrong with it.
        return []


def _note_named_files(words: list[str], directory: str) -> None:
    """Note each file that a plugin names to a program, alone or after an option's equals sign.

    A program on PATH is a tool.
    """
    for word in {*words, *(word.partition("=")[2] for word in words if word.startswith("-"))}:
        path = os.path.abspath(os.path.join(directory, word))
        with quiet():
            is_file = os.path.isfile(path)
        if is_file:
            note("read", path, content=os.path.dirname(path) not in _program_dirs)


def _note_arguments(words: list[str], directory: str) -> None:
    """Note the files that are plainly read: the program, a file that was checked first, and what rsync sends."""
    if os.sep in words[0] and os.path.dirname(words[0]) not in _program_dirs:
        note("read", os.path.join(directory, words[0]))
    if os.path.basename(words[0]) == "rsync":
        _note_rsync(words[1:-1], directory)
        return
    for word in words[1:]:
        path = os.path.abspath(os.path.join(directory, word))
        if ("looked_at", path, "", False) in _noted:
            note("read", path)


def _note_rsync(arguments: list[str], directory: str) -> None:
    """The arguments are all but the last, which is the destination."""
    for word in arguments:
        option, _, value = word.partition("=")
        if option.endswith("-from"):
            note("read", os.path.join(directory, value), content=True)
        path = os.path.abspath(os.path.join(directory, word))
        with quiet():
            is_source = not word.startswith("-") and os.path.exists(path)
        if is_source:
            note("tree", path)
        # With this option, rsync takes rules from each directory above a source too.
        while is_source and "-F" in arguments and path != os.sep:
            path = os.path.dirname(path)
            note("read", os.path.join(path, ".rsync-filter"))


def _opened(path: Any, _mode: Any, flags: int) -> None:
    if isinstance(path, str) and path.endswith(".pyc"):
        if not sys.pycache_prefix and path.startswith(_skipped):
            return
        with contextlib.suppress(ValueError):  # It is no cache.
            path = importlib.util.source_from_cache(path)
    if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
        note("written", path)
    if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        note("read", path)


def _listed(path: Any) -> None:
    if isinstance(path, str) and path.startswith(_skipped):
        return
    is_importer = sys._getframe(2).f_globals.get("__name__", "").startswith(_IMPORTERS)
    if not is_importer or os.path.abspath(path or ".") not in map(os.path.abspath, sys.path):
        note("listed", path or ".")


def _renamed(source: Any, target: Any, *_: Any) -> None:
    note("written", source, whole=True)
    note("written", target, whole=True)


def _noting(use: str, position: int = 0) -> Callable[..., None]:
    return lambda *args: note(use, args[position])


_HANDLERS: dict[str, Callable[..., Any]] = {
    "open": _opened,
    "os.rename": _renamed,
    **dict.fromkeys(("os.listdir", "os.scandir"), _listed),
    **dict.fromkeys(("os.mkdir", "os.remove", "os.rmdir", "os.truncate"), _noting("written")),
    **dict.fromkeys(("os.link", "os.symlink"), _noting("written", 1)),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime"), _noting("touched")),
    **dict.fromkeys(("tempfile.mkdtemp", "tempfile.mkstemp"), _noting("temporary")),
    **dict.fromkeys(("os.system", "os.forkpty"), lambda *_: _note_command()),
}


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event in _HANDLERS and not _thread.quiet:
        _HANDLERS[event](*args)
