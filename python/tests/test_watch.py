import os
import pathlib
import sys
import tempfile
import unittest
from unittest import mock

import support  # noqa: F401

from terraform_ansible.transport.worker import login
from terraform_ansible.transport.worker.watch import Watch
from terraform_ansible.transport.worker.wire import Declined


class Directory(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = pathlib.Path(directory.name)


class Watching(Directory):
    def noticed(self, change, **environment):
        root = pathlib.Path(tempfile.mkdtemp(dir=self.root))
        for name in ("etc/ssl", "home", "tmp", "lib"):
            (root / name).mkdir(parents=True)
        for name in ("etc/ssl/conf", "lib/loaded.py", "settings"):
            (root / name).write_text("old")
        loaded = type(sys)("loaded")
        loaded.__file__ = str(root / "lib/loaded.py")
        environment = {name: value.replace("@", str(root)) for name, value in {"HOME": "@/home", **environment}.items()}
        with mock.patch.dict(os.environ, environment, clear=True), mock.patch.dict(sys.modules, loaded=loaded):
            watch = Watch(str(root / "tmp"), [str(root / "etc"), str(root / "local-etc")])
        for fd in watch.descriptors:
            self.addCleanup(os.close, fd)
        self.assertFalse(watch.changed())
        change(root)
        return watch.changed()

    def test_any_change_of_configuration_counts_with_or_without_inotify(self):
        for name, change in {
            "edited": lambda root: (root / "etc/ssl/conf").write_text("newer"),
            "added": lambda root: (root / "etc/ssl/more").mkdir(),
            "removed": lambda root: (root / "etc/ssl/conf").unlink(),
            "a new tree": lambda root: (root / "local-etc").mkdir(),
        }.items():
            self.assertTrue(self.noticed(change), name)
            with mock.patch.object(Watch, "notify", return_value=False):
                self.assertTrue(self.noticed(change), name)

    def test_loaded_code_counts(self):
        self.assertTrue(self.noticed(lambda root: (root / "lib/loaded.py").write_text("newer")))

    def test_paths_in_the_environment_count(self):
        self.assertTrue(self.noticed(lambda root: (root / "new").mkdir(), ANY="/nowhere:@/new"))
        self.assertTrue(self.noticed(lambda root: (root / "settings").write_text("newer"), ANY="@/settings"))
        self.assertTrue(self.noticed(lambda root: (root / "tmp").chmod(0o500)))

    def test_ordinary_work_does_not(self):
        def work(root):
            (root / "etc/ssl/conf").read_text()
            for name in ("home/file", "tmp/file", "settings"):
                (root / name).write_text("newer")

        self.assertFalse(self.noticed(work, TMPDIR="@/tmp"))


class LoginShell(Directory):
    def login(self, start_up):
        self.start_up = self.root / "start-up"
        self.start_up.write_text(start_up)
        shell = self.root / "shell"
        shell.write_text(f'#!/bin/sh\n. {self.start_up}\neval "$2"\n')
        shell.chmod(0o755)
        made = login.Login()
        made.shell = str(shell)
        self.assertFalse(made.changed())
        return made

    def test_a_change_counts_by_its_effect(self):
        for before, after, counts in [
            ("", "export A=1", True),
            ("export A=1", "", True),
            ("umask 022", "", True),
            ("", "ulimit -n 99", True),
            ("", "echo Welcome", True),
            ("export A=1", "# A comment\nexport A=1", False),
        ]:
            made = self.login(before)
            self.start_up.write_text(after)
            self.assertEqual(made.changed(), counts, (before, after))

    def test_a_shell_that_never_gives_the_same_is_declined(self):
        with self.assertRaises(Declined):
            self.login("export A=$$").changed()
