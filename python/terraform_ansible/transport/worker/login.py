"""Starts programs as sshd, the login shell and sudo would, and finds out what those give a command now.

No list of files can say whether a task has changed that: start-up files include others, and so do sudoers and PAM.
So they are run again before each module, for a command that only describes its own process.
"""

import fcntl
import os
import pwd
import select
import subprocess
import termios
import time

from .wire import CHUNK, Declined, Wire, WrongPassword

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .wire import Header

# Holds `export -p` from just before this Python started: Python and its wrappers add variables of their own.
LOGIN_ENV = "TERRAFORM_ANSIBLE_ENV"
DESCRIBE = "unset SUDO_TTY; export -p; umask; ulimit -a; ulimit -Ha"
# The files that sshd itself reads for each session of a connection, from sshd(8).
SSHD_FILES = ["~/.ssh/environment", "~/.ssh/rc", "/etc/ssh/sshrc"]
# For root, sshd also sets the groups and PAM's credentials anew in each session. These say what it then gets, with
# the files that they name.
PAM_FILES = [
    "/etc/pam.conf",
    "/etc/pam.d",
    "/etc/security",
    "/etc/environment",
    "/etc/environment.d",
    "~/.pam_environment",
]
# Has no word for pgrep to match.
PROMPT = "#?#:"


def spawn(argv: "list[str]", term: str = "", terminal: "int | None" = None) -> "Any":
    """Starts a program with the environment that the login gave, and with terminal, if any, as its input."""
    # Exported shell functions have names that `export -p` leaves out.
    env = {name: value for name, value in os.environ.items() if name == LOGIN_ENV or not name.isidentifier()}
    restore = f'command eval "${LOGIN_ENV}" 2>/dev/null; unset {LOGIN_ENV}; '
    script = restore + '[ -z "$1" ] || export TERM="$1"; shift; exec "$@"'
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", term, *argv],
        env=env,
        stdin=subprocess.PIPE if terminal is None else terminal,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        preexec_fn=None if terminal is None else control_terminal,
    )


def control_terminal() -> None:
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Login:
    """What sshd and the login shell give a command, as first seen."""

    def __init__(self) -> None:
        self.shell = pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
        self.directory = os.getcwd()
        self.first: object = None

    def changed(self) -> bool:
        now = self.describe()
        self.first = self.first or now
        if now != self.first and now != self.describe():
            raise Declined("the login shell gives each command another environment")
        return now != self.first

    def describe(self) -> object:
        # Not this process's own environment and umask, which would hide a setting that was taken away.
        names = ("HOME", "USER", "LOGNAME", "SSH_CLIENT", "SSH_CONNECTION")
        env = {name: os.environ[name] for name in names if name in os.environ}
        is_posix = os.path.basename(self.shell) in ("sh", "bash", "dash", "ash")
        umask = os.umask(0o026)
        try:
            output = subprocess.run(
                [self.shell, "-c", DESCRIBE if is_posix else f"exec /bin/sh -c '{DESCRIBE}'"],
                env=dict(env, SHELL=self.shell, PATH="/usr/local/bin:/usr/bin:/bin"),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ).stdout
        finally:
            os.umask(umask)
        # The working directory only matters when it is replaced or mounted over.
        same_directory = os.path.exists(self.directory) and os.path.samefile(self.directory, ".")
        return output, same_directory, change_times(SSHD_FILES), os.getuid() == 0 and describe_credentials()


def describe_credentials() -> object:
    account = pwd.getpwnam(os.environ["USER"]) if "USER" in os.environ else pwd.getpwuid(0)
    files = list(PAM_FILES)
    for path in PAM_FILES:
        files += [directory + "/" + name for directory, _, names in os.walk(path) for name in names]
    for path in [path for path in files if path.startswith("/etc/pam.") and os.path.isfile(path)]:
        with open(path, "rb") as file:
            words = [word for line in file if not line.startswith(b"#") for word in line.split()]
        files += [os.fsdecode(word.partition(b"file=")[2]) for word in words if b"file=/" in word]
    return account.pw_gid, sorted(os.getgrouplist(account.pw_name, account.pw_gid)), change_times(sorted(files))


def change_times(paths: "list[str]") -> "list[int]":
    return [os.stat(path).st_ctime_ns if os.path.exists(path) else 0 for path in map(os.path.expanduser, paths)]


class Shell:
    """A script in the shell that Ansible would start a module with, under sudo if the task says so."""

    def __init__(self, start: "Header", script: str, terminal: "tuple[int, int] | None" = None) -> None:
        prompt = ["-p", PROMPT] if start["password"] else []
        argv = [*start["become"], *prompt, start["shell"], "-c", "echo;" + script]
        self.process = spawn(argv, start["term"], terminal and terminal[1])
        self.wire = Wire(self.process.stdout.fileno(), terminal[0] if terminal else self.process.stdin.fileno())
        self.streams = [self.process.stdin, self.process.stdout, self.process.stderr]
        self.password = start["password"]
        self.deadline = time.monotonic() + start["timeout"]

    def expect(self, text: bytes) -> None:
        """Waits for the script to print text. It answers sudo's prompt once, and raises EOFError on anything else."""
        sources, said = [self.process.stdout, self.process.stderr], b""
        while True:
            ready = select.select(sources, [], [], max(0, self.deadline - time.monotonic()))[0]
            if self.process.stdout in ready and os.read(self.wire.incoming, len(text)) == text:
                return
            if ready != [self.process.stderr]:
                raise EOFError
            chunk = self.process.stderr.read(CHUNK)
            said += chunk
            if not chunk:
                sources.pop()
            elif PROMPT.encode() in said:
                if not self.password:
                    raise WrongPassword("sudo refused the password")
                self.wire.write(self.password.encode("utf-8", "surrogateescape") + b"\n")
                said, self.password = b"", ""

    def write_to(self, fd: int) -> None:
        """Takes over a descriptor, in place of the standard input."""
        self.wire.outgoing = fd
        self.streams.append(open(fd, "wb", 0))

    def end(self) -> None:
        for stream in self.streams:
            if stream:
                stream.close()
        try:
            self.process.wait(1)
        except subprocess.TimeoutExpired:
            pass  # It has no more input, so it ends when whatever holds it up lets go.


def describe_sudo(start: "Header", tty: bool) -> "tuple[bytes, bool]":
    """Returns what sudo gives a command now, and whether it puts the command in a terminal of its own."""
    terminal = os.openpty() if tty else None
    shell = None
    try:
        shell = Shell(start, DESCRIBE + ("; id; tty" if tty else "; id; echo"), terminal)
        shell.expect(b"\n")
        description, _, name = shell.process.stdout.read()[:-1].rpartition(b"\n")
        return description, bool(terminal and os.fsdecode(name) != os.ttyname(terminal[1]))
    except EOFError:
        raise Declined("sudo did not start the command") from None
    finally:
        for fd in terminal or ():
            os.close(fd)
        if shell:
            shell.end()
