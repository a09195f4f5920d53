"""Notices when a process that started now would differ from this one, as after a task edits sudoers."""

import os
import pwd

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# What sshd, the login shell and sudo read each time they start a command.
SYSTEM_FILES = """
    nsswitch.conf login.defs environment default/locale locale.conf localtime
    sudoers sudo.conf pam.d/sudo security/limits.conf security/pam_env.conf
    profile bashrc bash.bashrc zshenv zsh/zshenv csh.cshrc ssh/sshrc
"""
SYSTEM_FOLDERS = ["/etc/sudoers.d", "/usr/local/etc/sudoers.d", "/etc/security/limits.d", "/etc/profile.d"]
HOME_FILES = """
    .bashrc .bashrc.d .profile .zshenv .cshrc .tcshrc .config/fish/config.fish
    .pam_environment .ssh/environment .ssh/rc
"""


class Watch:
    def __init__(self, more: "Iterable[str]" = ()) -> None:
        home = os.environ.get("HOME", "/")
        self.paths = ["/etc/" + name for name in SYSTEM_FILES.split()]
        self.paths += [home + "/" + name for name in HOME_FILES.split()]
        self.paths += ["/usr/local/etc/sudoers", *more]
        for folder in SYSTEM_FOLDERS:
            self.paths.append(folder)
            if os.access(folder, os.R_OK):
                self.paths += [folder + "/" + name for name in os.listdir(folder)]
        self.folder = os.getcwd()
        self.first = self.look()

    def changed(self) -> bool:
        return self.look() != self.first

    def look(self) -> "list[object]":
        seen: list[object] = []
        for path in self.paths:
            try:
                stat = os.stat(path)
                seen.append((stat.st_ino, stat.st_size, stat.st_ctime_ns))
            except OSError:
                seen.append(None)
        # Files come and go in the working folder; it only matters when it is replaced or mounted over.
        try:
            seen.append(os.path.samefile(self.folder, "."))
        except OSError:
            seen.append(None)
        # Not the files' times: a loop that adds fifty users would start fifty workers.
        try:
            user = pwd.getpwuid(os.getuid())
            seen += [user, os.getgrouplist(user.pw_name, user.pw_gid)]
        except (KeyError, OSError):
            seen.append(None)
        return seen
