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

from . import commands, payload
from .broker import Broker, Login
from .remote import Remote, Result
from .session import Header
from .worker.wire import Declined, WrongPassword

# accelerate supplies the real base class.
Base: Any = object

# Larger files are streamed at once instead of waiting in memory for the next round trip.
_DEFERRED_FILE_SIZE = 1 << 18

display = Display()


class FastPath(Base):
    broker_path: str

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._remote = Remote()
        self._broker = Broker(self.broker_path)
        self._known_login: Login | None = None
        # The path and text of the module script that Ansible uploaded last.
        self._script: tuple[str, bytes] | None = None
        # Set during the stock plugin's methods, which call one another.
        self._plain = False

    def set_options(self, *args: Any, **kwargs: Any) -> None:
        self._known_login = None
        super().set_options(*args, **kwargs)

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> Result:
        return self._either(partial(self._execute, cmd, in_data, sudoable), "exec_command", cmd, in_data, sudoable)

    def put_file(self, in_path: str, out_path: str) -> Result:
        return self._either(partial(self._put, in_path, out_path), "put_file", in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> Result:
        return self._either(partial(self._fetch, in_path, out_path), "fetch_file", in_path, out_path)

    def reset(self) -> None:
        self._known_login = None
        self._broker.ask("reset", host=self._endpoint())
        super().reset()

    def close(self) -> None:
        if self._remote.deferred:
            self._remote.settle(self._login())
        self._broker.close()
        super().close()

    def _either(self, fast: Callable[[], Result], method: str, *args: Any) -> Result:
        stock: Callable[..., Result] = getattr(super(), method)
        if self._plain:
            return stock(*args)
        try:
            if constants.DEFAULT_KEEP_REMOTE_FILES or not self.shell_is_sh():
                raise Declined("remote files are kept, or the shell is not sh")
            return fast()
        except Declined as declined:
            reason = str(declined)
        display.vvv(f"FAST: falling back to ssh: {reason}", host=self._host())
        login = self._login()
        self._plain = True
        try:
            with login.plain_ssh(reason):
                self._remote.settle(login)
                return stock(*args)
        finally:
            self._plain = False

    def _host(self) -> str:
        self.host = self.address()
        return str(self.host)

    def _endpoint(self) -> str:
        return f"{self._host()} {self.get_option('port') or 22}"

    def _login(self) -> Login:
        if self._known_login is None:
            argv = self.ssh_command("-T", self._host())
            self._known_login = Login(self._broker, self._endpoint(), argv, 2 + (self.get_option("timeout") or 10))
        return self._known_login

    def _execute(self, cmd: str, in_data: bytes | None, sudoable: bool) -> Result:
        command = commands.unwrap(cmd)
        if command and not sudoable:
            return self._housekeeping(cmd, command.script, in_data or b"")
        path, script = (None, in_data) if in_data else self._script or (None, None)
        self._script = None
        if not command or not script or (path and path not in command.script):
            raise Declined("raw, script or not a Python module")
        module = payload.parse(script)
        if not module:
            raise Declined("not a known kind of module")
        start = commands.server_start(command, path, self.become.success if self.become else "")
        password = self.become.get_option("become_pass") if start.asks_password else ""
        login = self._login()
        tty = bool(path and self.get_option("use_tty"))
        details = {
            **start._asdict(),
            "password": str(password),
            "term": os.environ.get("TERM", "") if tty else "",
            "timeout": login.timeout,
        }
        display.vvv(f"FAST: running {module.name}", host=self.host)
        try:
            status, stdout, stderr = self._remote.module(login, module, path, tty, details)
        except WrongPassword:
            raise AnsibleError("Incorrect sudo password") from None
        if status == 255 and b"Traceback (most recent call last):" not in stdout + stderr:
            # Ansible cannot tell this status from a failure of ssh itself.
            raise AnsibleConnectionFailure("The module exited with status 255.")
        return status, stdout, stderr

    def _housekeeping(self, cmd: str, script: str, stdin: bytes) -> Result:
        """Runs a command that has neither become nor a terminal, without a round trip where its answer is known."""
        login, remote = self._login(), self._remote
        if directory := commands.removed_temp(script):
            remote.remove(login, directory)
            return 0, b"", b""
        if chmod := commands.chmod_in_temp(script):
            mode, bits, paths = chmod
            for path in paths:
                replay = partial(self._replay, self.chmod_command(path, mode), AnsibleError)
                remote.defer(replay, do="chmod", path=path, bits=bits)
            return 0, b"", b""
        return self._shell_command(cmd, script, stdin)

    def _shell_command(self, cmd: str, script: str, stdin: bytes) -> Result:
        """Finding the home and making the temporary directory print the same for every task, but for its name."""
        login, remote = self._login(), self._remote
        name = commands.temp_name(script)
        repeats = name or script == "echo ~" + (self.get_option("remote_user") or "")
        key = hashlib.sha256(commands.TEMP_NAME.sub("", script).encode(errors="replace")).hexdigest()[:16]
        if repeats and key in login.notes:
            stdout = commands.TEMP_NAME.sub(name or "", login.notes[key])
            if name:
                directory = stdout.removeprefix(name + "=").removesuffix("\n") + "/"
                remote.defer(partial(self._replay, cmd, AnsibleConnectionFailure), do="mkdir", path=directory)
            return 0, stdout.encode(errors="surrogateescape"), b""

        def note(notes: Header, result: Result) -> None:
            if repeats and result[0] == 0:
                notes[key] = result[1].decode(errors="surrogateescape")

        return remote.shell(login, cmd, stdin, note)

    def _put(self, in_path: str, out_path: str) -> Result:
        if not out_path.startswith("/") or not os.path.isfile(in_path) or not os.access(in_path, os.R_OK):
            raise Declined("an unusual file transfer")
        display.vvv(f"FAST: PUT {in_path} TO {out_path}", host=self._host())
        with open(in_path, "rb") as file:
            info = os.fstat(file.fileno())
            mode = stat.S_IMODE(info.st_mode) & 0o777
            is_script = os.path.basename(out_path).startswith("AnsiballZ_")
            if commands.IN_TEMP.fullmatch(out_path) and (is_script or info.st_size <= _DEFERRED_FILE_SIZE):
                data = file.read()
                replay = partial(self._replay_put, data, out_path, mode)
                self._remote.defer(replay, data, do="put", path=out_path, mode=mode)
                if is_script:
                    self._script = (out_path, data)
            else:
                self._remote.put(self._login(), file, out_path, mode)
        return 0, b"", b""

    def _fetch(self, in_path: str, out_path: str) -> Result:
        if not in_path.startswith("/"):
            raise Declined("an unusual file transfer")
        display.vvv(f"FAST: FETCH {in_path} TO {out_path}", host=self._host())
        self._remote.fetch(self._login(), in_path, out_path)
        return 0, b"", b""

    def _replay(self, cmd: str, failure: type[Exception]) -> None:
        status, _, stderr = super().exec_command(cmd, sudoable=False)
        if status != 0:
            raise failure(
                f"Could not prepare the task's temporary directory: {stderr.decode(errors='replace').strip()}"
            )

    def _replay_put(self, data: bytes, path: str, mode: int) -> None:
        # Ansible may have deleted the original by now.
        with tempfile.NamedTemporaryFile(dir=constants.DEFAULT_LOCAL_TMP) as file:
            file.write(data)
            file.flush()
            os.chmod(file.name, mode | stat.S_IRUSR)
            super().put_file(file.name, path)
