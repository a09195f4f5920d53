"""Makes the plain ssh commands for one machine wait their turn, as when many hosts delegate to it.

By default sshd allows a connection ten channels. Past that, ssh logs in anew for each command, and sshd drops logins
once ten are under way. The fast transport's sessions have the other five channels.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import time
from collections.abc import Iterator

from .run import MANIFEST

# It is also Ansible's own default for forks, so no playbook gets less than it would there.
_MOST_AT_ONCE = 5
_PAUSE = 0.02


@contextlib.contextmanager
def one_of(login: list[str]) -> Iterator[None]:
    """Hold one of the channels of a login. Each is a lock on a file, which ends with its process."""
    prefix = os.path.join(
        os.path.dirname(MANIFEST["access_socket"]), hashlib.sha256(ascii(login).encode()).hexdigest()[:16]
    )
    while True:
        for number in range(_MOST_AT_ONCE):
            with open(f"{prefix}-{number}", "wb") as channel:
                try:
                    fcntl.flock(channel, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield
                return
        time.sleep(_PAUSE)
