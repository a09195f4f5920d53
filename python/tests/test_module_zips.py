"""The zips of modules that are built ahead and kept, against the installed Ansible."""

import base64
import io
import pathlib
import tempfile
import unittest
import zipfile
from unittest import mock

from ansible import constants, template
from ansible.executor import module_common
from ansible.executor.play_iterator import PlayIterator
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader
from support import HAS_NEW_TEMPLATING, load_plugins, restore

from terraform_ansible import run
from terraform_ansible.transport import payload

if HAS_NEW_TEMPLATING:
    from terraform_ansible.speed import module_zips

    BASIC = "ansible/module_utils/basic.py"

    class Modules(unittest.TestCase):
        def setUp(self):
            load_plugins()
            restore(self, PlayIterator, "__init__")
            restore(self, module_common, "_locking")
            restore(self, constants, "DEFAULT_LOCAL_TMP")
            self.stock_locking = module_common._locking
            self.cache = self.new_directory()
            self.enterContext(mock.patch.dict(run.MANIFEST, cache_dir=str(self.cache)))

        def new_directory(self):
            return pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

        def start_run(self, stock=False):
            constants.DEFAULT_LOCAL_TMP, module_common._locking = str(self.new_directory()), self.stock_locking
            if not stock:
                module_zips.install()

        def script_of_ping(self):
            """What a ping task sends to its host."""
            return module_common.modify_module(
                module_name="ping",
                module_path=loader.module_loader.find_plugin("ping"),
                module_args={},
                templar=template.Templar(DataLoader()),
                task_vars={"ansible_python_interpreter": "/usr/bin/python3"},
                module_compression=constants.DEFAULT_MODULE_COMPRESSION,
            ).b_module_data

        def files_of_ping(self):
            with zipfile.ZipFile(io.BytesIO(base64.b64decode(payload.parse(self.script_of_ping()).archive))) as archive:
                return {name: archive.read(name) for name in archive.namelist()}

        def builds_ping(self):
            with mock.patch.object(module_common, "recursive_finder", wraps=module_common.recursive_finder) as finder:
                self.files_of_ping()
            return finder.called

        def add_module_utils(self):
            own = self.new_directory()
            (own / "basic.py").write_text("AnsibleModule = None")
            restore(self, loader.module_utils_loader, "_paths")
            self.enterContext(mock.patch.object(loader.module_utils_loader, "_extra_dirs", []))
            loader.module_utils_loader.add_directory(str(own))

        def test_actions_give_the_modules_that_they_run(self):
            actions = [
                "gather_facts",
                "ansible.builtin.shell",
                "ansible.legacy.command",
                "a.b.c",
                "{{ x }}",
                "../y",
                "copy",
            ]
            names = module_zips.module_names([*actions, "debug", "raw", "meta", "no_such_module"])
            self.assertEqual(names, ["setup", "command", "stat", "file", "copy"])

        def test_a_task_gets_the_zip_that_it_would_have_built(self):
            self.start_run(stock=True)
            stock = self.files_of_ping()
            self.start_run()
            process = module_zips.processes.Process(
                target=module_zips.build, args=(["gone", "ping"], self.new_directory())
            )
            process.start()
            process.join()
            self.assertEqual((process.exitcode, self.builds_ping(), self.files_of_ping()), (0, False, stock))

        def test_later_runs_build_a_zip_only_if_it_is_damaged_or_ansible_has_changed(self):
            installation = self.new_directory()
            file = installation / "module_utils" / "deep" / "file.py"
            file.parent.mkdir(parents=True)
            self.enterContext(mock.patch.object(module_zips, "_TREES", [str(installation)]))
            for change, builds in [
                (file.touch, True),
                (lambda: None, False),
                (file.with_name("__pycache__").mkdir, False),
                (lambda: file.write_text("patched"), True),
                (lambda: [entry.write_text("damaged") for entry in self.cache.iterdir()], True),
                (lambda: None, False),
            ]:
                change()
                self.start_run()
                self.assertEqual(self.builds_ping(), builds)

        def test_module_utils_that_a_later_role_brings_are_used(self):
            self.start_run()
            self.files_of_ping()
            self.start_run()
            self.add_module_utils()
            self.assertEqual(self.files_of_ping()[BASIC], b"AnsibleModule = None")

        def test_a_zip_with_the_users_code_is_not_kept(self):
            self.start_run()
            self.add_module_utils()
            self.files_of_ping()
            self.assertEqual(list(self.cache.iterdir()), [])
