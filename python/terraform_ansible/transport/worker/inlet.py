"""A way in to a server under sudo that is not its standard input. With log_input, sudo records that in a file."""

import os

from .wire import Declined


class Inlet:
    """A socket that exists until one server has connected.

    The token is in sudo's record, and is of no use afterwards.
    """

    def __init__(self) -> None:
        self.token = os.urandom(16).hex()
        # Not TMPDIR, which the become user may not be able to enter.
        self.directory = "/tmp/ansible_socket_" + os.urandom(8).hex()
        self.path = self.directory + "/socket"
        import socket  # It is slow to import, and a run without become needs none.

        self.listener = socket.socket(socket.AF_UNIX)

    def __enter__(self) -> "Inlet":
        try:
            os.mkdir(self.directory, 0o700)
            self.listener.bind(self.path)
            os.chmod(self.path, 0o666)
            self.listener.listen(16)
            self.listener.setblocking(False)
            os.chmod(self.directory, 0o711)
        except OSError:
            self.__exit__()
            raise Declined("no socket can be made in /tmp") from None
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.close()
        for remove, path in ((os.unlink, self.path), (os.rmdir, self.directory)):
            try:
                remove(path)
            except OSError:
                pass  # It was never made.

    def accept(self) -> int:
        """Returns the connection of the server, which has said that it is connected. Any other is dropped."""
        while True:
            try:
                fd = self.listener.accept()[0].detach()
            except OSError:
                raise Declined("the server did not connect") from None
            os.set_blocking(fd, False)
            try:
                if os.read(fd, len(self.token)) == self.token.encode():
                    os.set_blocking(fd, True)
                    return fd
            except OSError:
                pass
            os.close(fd)
