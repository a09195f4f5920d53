"""What sitecustomize.py does for Ansible's own programs, against the installed Ansible."""

import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import unittest

from terraform_ansible import run

# Prints what Ansible has parsed at its start, how many texts PyYAML was given for that, and what children inherit.
PROGRAM = """
import importlib, json, os, yaml
parsed = []
base = yaml.constructor.BaseConstructor
base.get_single_data = lambda self, get=base.get_single_data: parsed.append(1) or get(self)
from ansible import constants
from ansible.plugins import loader
getattr(loader, "init_plugin_loader", lambda: None)()
routing = importlib.import_module("ansible_collections.ansible.builtin")._collection_meta
assert yaml.load("a secret", Loader=yaml.CSafeLoader) == yaml.safe_load("a secret")
inherited = [os.environ.get(name) for name in ("PYTHONPATH", "TF_ANSIBLE_SITE")]
print(json.dumps([[constants.config._base_defs, routing], len(parsed) - 2, inherited], default=str))
"""


class Start(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.workspace = pathlib.Path(directory.name).resolve()
        self.site, self.cache = str(self.workspace / "site"), self.workspace / "cache"
        for name in ("site", "terraform_ansible"):
            shutil.copytree(os.path.join(run.PLUGINS, name), self.workspace / name)
        self.cache.mkdir()
        (self.workspace / "manifest.json").write_text(json.dumps({"cache_dir": str(self.cache)}))
        (self.workspace / "bin").mkdir()
        (self.workspace / "bin" / "ansible-playbook").write_text(PROGRAM)

    def start(self, **variables):
        command = ["sh", "-c", 'exec "$@" 3>/dev/null', "sh", sys.executable, self.workspace / "bin" / "ansible-playbook"]
        return json.loads(subprocess.check_output(command, env={**os.environ, **variables}))

    def test_later_starts_get_the_same_data_without_parsing_it(self):
        data, parsed, _ = self.start(PYTHONPATH="")
        self.assertGreater(parsed, 0)
        self.assertEqual(self.start(PYTHONPATH=self.site, TF_ANSIBLE_SITE=self.site), [data, parsed, [None, None]])
        self.assertEqual(self.start(PYTHONPATH=f"a:{self.site}:b", TF_ANSIBLE_SITE=self.site), [data, 0, ["a:b", None]])
        self.assertNotIn(b"a secret", b"".join(entry.read_bytes() for entry in self.cache.iterdir()))

    def test_the_directory_of_an_outer_run_does_nothing(self):
        self.start(PYTHONPATH=self.site, TF_ANSIBLE_SITE="/inner/site")
        self.assertEqual(list(self.cache.iterdir()), [])
