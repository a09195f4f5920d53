"""The fast transport's connection plugin. What it does not recognise goes to the ssh plugin that it extends."""

from __future__ import annotations

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display

from . import fast_commands as commands
from . import fast_imports, fast_payload, fast_warmup
from .fast_remote import Remote, Result
from .fast_session import Header, Login, Unavailable, tell

# accelerate supplies the real base class.
Base: Any = object

# Larger files are streamed at once instead of waiting in memory for the next round trip.
_DEFERRED_FILE_SIZE = 1 << 18

display = Display()


def accelerate(base: type, socket_path: str) -> type:
    """Returns a subclass of base, an ssh connection plugin, that works through the broker at socket_path."""
    fast_imports.install(os.path.dirname(socket_path))
    fast_warmup.install()
    # Ansible takes a plugin's type and name from the module of its class.
    return type("Connection", (FastPath, base), {"_broker_path": socket_path, "__module__": base.__module__})


class FastPath(Base):
    _broker_path: str

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._remote = Remote()
        self._known_login: Login | None = None
        self._wants_tty: bool | None = None
        # The path and text of the module script that Ansible uploaded last.
        self._script: tuple[str, bytes] | None = None
        # Set during the stock plugin's methods, which call one another.
        self._plain = False

    def set_options(self, *args: Any, **kwargs: Any) -> None:
        self._known_login = self._wants_tty = None
        super().set_options(*args, **kwargs)

    def _is_tty_requested(self) -> bool:
        # From 2.19 Ansible asks three times for each module, and parses ssh's arguments each time.
        if self._wants_tty is None:
            self._wants_tty = bool(super()._is_tty_requested())
        return self._wants_tty

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> Result:
        return self._either(partial(self._execute, cmd, in_data, sudoable), "exec_command", cmd, in_data, sudoable)

    def put_file(self, in_path: str, out_path: str) -> Result:
        return self._either(partial(self._put, in_path, out_path), "put_file", in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> Result:
        return self._either(partial(self._fetch, in_path, out_path), "fetch_file", in_path, out_path)

    def reset(self) -> None:
        self._known_login = None
        tell(self._broker_path, "reset", host=self._host())
        super().reset()

    def close(self) -> None:
        if self._remote.deferred:
            self._remote.settle(self._login())
        super().close()

    def _either(self, fast: Callable[[], Result], method: str, *args: Any) -> Result:
        stock: Callable[..., Result] = getattr(super(), method)
        if self._plain:
            return stock(*args)
        try:
            if constants.DEFAULT_KEEP_REMOTE_FILES or getattr(self._shell, "SHELL_FAMILY", None) != "sh":
                raise Unavailable("remote files are kept, or the shell is not sh")
            return fast()
        except Unavailable as reason:
            display.vvv(f"FAST: falling back to ssh: {reason}", host=self._host())
            tell(self._broker_path, "fallback", reason=str(reason))
        self._plain = True
        try:
            self._remote.settle(self._login())
            return stock(*args)
        finally:
            self._plain = False

    def _host(self) -> str:
        self.host = self.get_option("host") or self._play_context.remote_addr
        return str(self.host)

    def _login(self) -> Login:
        if self._known_login is None:
            host = self._host()
            argv = self._build_command(self.get_option("ssh_executable"), "ssh", "-T", host, commands.AGENT)
            self._known_login = Login(self._broker_path, host, argv, 2 + (self.get_option("timeout") or 10))
        return self._known_login

    def _execute(self, cmd: str, in_data: bytes | None, sudoable: bool) -> Result:
        command = commands.unwrap(cmd)
        if command and not sudoable:
            return self._housekeeping(cmd, command.script, in_data or b"")
        path, script = (None, in_data) if in_data else self._script or (None, None)
        self._script = None
        if not command or not script or (path and path not in command.script):
            raise Unavailable("raw, script or not a Python module")
        payload = fast_payload.parse(script)
        if not payload:
            raise Unavailable("not a known kind of module")
        start = commands.server_start(command, path, self.become.success if self.become else "")
        if isinstance(start, str):
            raise Unavailable(start)
        password = self.become.get_option("become_pass") if commands.PROMPT in start.become else ""
        login = self._login()
        tty = bool(path and self.get_option("use_tty"))
        details = {
            **start._asdict(),
            "prompt": commands.PROMPT,
            "password": str(password),
            "term": os.environ.get("TERM", "") if tty else "",
            "timeout": login.timeout,
        }
        display.vvv(f"FAST: running {payload.name}", host=self.host)
        try:
            status, stdout, stderr = self._remote.module(login, payload, path, tty, details)
        except Unavailable as reason:
            if str(reason) == "wrong password":
                # Trying it again through plain ssh would count twice towards locking the account.
                raise AnsibleError("Incorrect sudo password") from None
            raise
        if status == 255 and b"Traceback (most recent call last):" not in stdout + stderr:
            # Ansible cannot tell this status from a failure of ssh itself.
            raise AnsibleConnectionFailure("The module exited with status 255.")
        return status, stdout, stderr

    def _housekeeping(self, cmd: str, script: str, stdin: bytes) -> Result:
        """Runs a command that has neither become nor a terminal, without a round trip where its answer is known."""
        login, remote = self._login(), self._remote
        if folder := commands.removed_temp(script):
            remote.remove(login, folder)
            return 0, b"", b""
        if chmod := commands.chmod_in_temp(script):
            mode, bits, paths = chmod
            for path in paths:
                replay = partial(self._replay, self._shell.chmod([path], mode), AnsibleError)
                remote.defer(replay, do="chmod", path=path, bits=bits)
            return 0, b"", b""

        # These two print the same for every task, but for the folder's name.
        name = commands.temp_name(script)
        repeats = name or script == "echo ~" + (self.get_option("remote_user") or "")
        key = hashlib.sha256(commands.TEMP_NAME.sub("", script).encode(errors="replace")).hexdigest()[:16]
        if repeats and key in login.notes:
            stdout = commands.TEMP_NAME.sub(name or "", login.notes[key])
            if name:
                folder = stdout.removeprefix(name + "=").removesuffix("\n") + "/"
                remote.defer(partial(self._replay, cmd, AnsibleConnectionFailure), do="mkdir", path=folder)
            return 0, stdout.encode(errors="surrogateescape"), b""

        def note(notes: Header, result: Result) -> None:
            if repeats and result[0] == 0:
                notes[key] = result[1].decode(errors="surrogateescape")

        return remote.shell(login, cmd, stdin, note)

    def _put(self, in_path: str, out_path: str) -> Result:
        if not out_path.startswith("/") or not os.path.isfile(in_path) or not os.access(in_path, os.R_OK):
            raise Unavailable("an unusual file transfer")
        display.vvv(f"FAST: PUT {in_path} TO {out_path}", host=self._host())
        with open(in_path, "rb") as file:
            info = os.fstat(file.fileno())
            mode = stat.S_IMODE(info.st_mode) & 0o777
            is_script = os.path.basename(out_path).startswith("AnsiballZ_")
            if commands.IN_TEMP.fullmatch(out_path) and (is_script or info.st_size <= _DEFERRED_FILE_SIZE):
                data = file.read()
                self._remote.defer(partial(self._replay_put, data, out_path, mode), data, do="put", path=out_path, mode=mode)
                if is_script:
                    self._script = (out_path, data)
            else:
                self._remote.put(self._login(), file, out_path, mode)
        return 0, b"", b""

    def _fetch(self, in_path: str, out_path: str) -> Result:
        if not in_path.startswith("/"):
            raise Unavailable("an unusual file transfer")
        display.vvv(f"FAST: FETCH {in_path} TO {out_path}", host=self._host())
        self._remote.fetch(self._login(), in_path, out_path)
        return 0, b"", b""

    def _replay(self, cmd: str, failure: type[Exception]) -> None:
        status, _, stderr = super().exec_command(cmd, sudoable=False)
        if status != 0:
            raise failure(f"Could not prepare the task's temporary folder: {stderr.decode(errors='replace').strip()}")

    def _replay_put(self, data: bytes, path: str, mode: int) -> None:
        # Ansible may have deleted the original by now.
        with tempfile.NamedTemporaryFile(dir=constants.DEFAULT_LOCAL_TMP) as file:
            file.write(data)
            file.flush()
            os.chmod(file.name, mode | stat.S_IRUSR)
            super().put_file(file.name, path)
