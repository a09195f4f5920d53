import signal
import subprocess
import sys
import unittest

TERMINATE_A_FORK = """
import os, signal
from terraform_ansible.internals import lost_results

lost_results.install()
signal.signal(signal.SIGTERM, lambda *_: os._exit(3))
if os.fork() == 0:
    signal.raise_signal(signal.SIGTERM)
    os._exit(4)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


class Forks(unittest.TestCase):
    def test_a_fork_does_not_run_the_handler_of_the_main_process(self):
        done = subprocess.run([sys.executable, "-c", TERMINATE_A_FORK], capture_output=True, text=True, timeout=60)
        self.assertEqual(done.stdout, f"{-signal.SIGTERM}\n", done.stderr)
