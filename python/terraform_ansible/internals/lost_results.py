"""Keeps Ansible from waiting for ever, once the thread that reads its forks' results has died."""

from __future__ import annotations

import os
import signal
import threading
import traceback

from ansible.release import __version__

from ..run import emit


def install() -> None:
    os.register_at_fork(after_in_child=_forget_signal_handler)
    report = threading.excepthook

    def thread_failed(failure: threading.ExceptHookArgs) -> None:
        report(failure)
        if any(frame.f_code.co_name == "results_thread_main" for frame, _ in traceback.walk_tb(failure.exc_traceback)):
            cause = f"{failure.exc_type.__name__}: {failure.exc_value}"
            emit("Aborted", message=f"ansible-core {__version__} can no longer read the results of its tasks: {cause}")

    threading.excepthook = thread_failed


def _forget_signal_handler() -> None:
    """Up to ansible-core 2.19.3, a fork inherits a handler that raises at the end of its play.

    The fork may then send its result again, and that kills the next play's thread.
    """
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
