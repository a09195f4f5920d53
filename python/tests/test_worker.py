"""Runs the real worker on this machine, started as ssh would start it, with modules that print an expression."""

import os
import pathlib
import random
import signal
import socket
import subprocess
import sys
import tempfile
import unittest

from support import encoded_zip

from terraform_ansible.transport import archive, broker, commands
from terraform_ansible.transport.session import Session, Step
from terraform_ansible.transport.worker import boot
from terraform_ansible.transport.worker.wire import outcome

FILES = {
    "shared.py": "import os\nSERVER = os.getpid()\ndef function(): pass\n",
    "module.py": "import os, shared, sys, tempfile, time\nprint(eval(shared.PARAMS))\nsys.exit()\n",
}
ENTRY = {"shared": ["shared"], "module": "shared", "attribute": "PARAMS", "no_exit": ""}


class Worker(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.home = pathlib.Path(directory.name).resolve()
        near, far = socket.socketpair()
        env = {"HOME": str(self.home), "TMPDIR": str(self.home), "PATH": os.environ["PATH"]}
        with far:
            self.process = subprocess.Popen(
                ["sh", "-c", commands.START_WORKER], stdin=far, stdout=far, cwd=self.home, env=env
            )
        near.sendall(broker.worker_code())
        self.assertEqual(near.recv(len(boot.GREETING), socket.MSG_WAITALL), boot.GREETING)
        self.session, self.held = Session(near.detach(), {}), ""
        self.addCleanup(self.process.wait)
        self.addCleanup(self.session.socket.close)

    def send(self, expression, environment="", files=FILES):
        encoded = encoded_zip(files)
        digest = archive.digest(encoded)
        steps, self.held = archive.upload(encoded, digest, self.held)
        start = commands.Start([], False, "/bin/sh", f"{environment} {sys.executable}", sys.executable)._asdict()
        header = {
            "do": "module", "start": {**start, "password": "", "term": "", "timeout": 60}, "payload": digest,
            "name": "module", "entry": ENTRY, "script": None, "written": False, "tty": False,
        }  # fmt: skip
        self.session.send([*steps, Step(header, expression.encode())])
        return sum(len(step.body) for step in steps)

    def value(self, *args, **kwargs):
        self.send(*args, **kwargs)
        status, stdout, stderr = outcome(*self.session.receive())
        self.assertEqual((status, stderr), (0, b""))
        return stdout.decode().strip()

    def test_one_server_serves_until_a_directory_of_its_environment_appears(self):
        for name, expression, want in [
            ("TMPDIR", "tempfile.gettempdir()", f"{self.home}/TMPDIR"),
            ("PYTHONPATH", "__import__('late').WORD", "found"),
        ]:
            environment = f"{name}={self.home}/{name}"
            self.assertEqual(self.value("shared.SERVER", environment), self.value("shared.SERVER", environment))
            (self.home / name).mkdir()
            (self.home / name / "late.py").write_text("WORD = 'found'")
            self.assertEqual(self.value(expression, environment), want)

    def test_bytecode_of_an_earlier_server_names_the_current_zip(self):
        for environment in ("A=1", "A=2"):
            self.assertEqual(self.value("shared.function.__code__.co_filename == shared.__file__", environment), "True")

    def test_a_server_that_is_killed_between_modules_is_replaced(self):
        first = self.value("shared.SERVER")
        os.kill(int(first), signal.SIGKILL)
        self.assertNotEqual(self.value("shared.SERVER"), first)

    def test_a_server_that_is_killed_during_a_module_does_not_run_it_again(self):
        self.send("open('ran', 'a', 1).write('once\\n'), os.kill(shared.SERVER, 9)")
        self.assertIn("lost", self.session.receive()[0])
        self.assertEqual(self.value("open('ran').read()"), "once")

    def test_a_module_is_finished_after_its_task_has_given_up(self):
        self.send("time.sleep(0.3) or 'finished'")
        self.session.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(outcome(*self.session.receive()), (0, b"finished\n", b""))
        self.assertEqual(self.process.wait(60), 0)

    def test_a_lost_connection_ends_the_worker_during_a_module(self):
        self.send("[time.sleep(0.05) for _ in iter(lambda: os.path.exists(os.environ['HOME']), False)]")
        self.session.socket.close()
        self.assertEqual(self.process.wait(60), 0)

    def test_a_file_crosses_the_network_once(self):
        large = {**FILES, "large.bin": random.Random(1).randbytes(50_000)}
        self.assertGreater(self.send("1", files=large), 50_000)
        self.session.receive()
        self.assertLess(self.send("__import__('more').WORD", files={**large, "more.py": "WORD = 'more'"}), 2_000)
        self.assertEqual(outcome(*self.session.receive()), (0, b"more\n", b""))

    def test_a_module_can_read_the_other_files_of_its_zip(self):
        files = {**FILES, "a/__init__.py": "", "a/b/__init__.py": "", "a/b/note": "embedded"}
        for expression in [
            "__import__('importlib.resources').resources.files('a.b').joinpath('note').read_text()",
            "__import__('pkgutil').get_data('a.b', 'note').decode()",
        ]:
            self.assertEqual(self.value(expression, files=files), "embedded")

    def test_steps_after_one_that_fails_are_not_taken(self):
        self.session.send([Step({"do": "mkdir", "path": path}) for path in ("first", "no/parent", "last")])
        answer, _ = self.session.receive()
        self.assertEqual((answer["done"], "declined" in answer), (1, True))
        self.assertEqual([path.name for path in self.home.iterdir()], ["first"])

    def test_a_silent_worker_is_found_out_before_a_module_is_sent(self):
        self.assertTrue(self.session.responds(idle=10, timeout=60))
        self.process.send_signal(signal.SIGSTOP)
        self.addCleanup(self.process.send_signal, signal.SIGCONT)
        self.assertFalse(self.session.responds(idle=10, timeout=0.1))
