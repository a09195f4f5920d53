import importlib
import os
import pathlib
import sys
import tempfile
import unittest
from unittest import mock

import support

from terraform_ansible import cache


class Cache(unittest.TestCase):
    def setUp(self):
        self.directory = self.new_directory()
        support.manifest(self, cache_dir=str(self.directory))

    def new_directory(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        return pathlib.Path(directory.name)

    def test_an_entry_that_was_cut_short_or_changed_is_missing(self):
        cache.put("key", b"value")
        self.assertEqual((cache.get("key"), cache.get("other")), (b"value", None))
        (entry,) = self.directory.iterdir()
        whole = entry.read_bytes()
        for damaged in (*(whole[:size] for size in range(len(whole))), whole + b"!", bytes(len(whole)), bytes(4)):
            entry.write_bytes(damaged)
            self.assertIsNone(cache.get("key"), damaged)

    def test_a_directory_that_is_gone_keeps_nothing(self):
        support.manifest(self, cache_dir=str(self.directory / "gone"))
        cache.put("key", b"value")
        self.assertEqual((cache.get("key"), cache.has("key")), (None, False))

    def test_a_new_entry_removes_the_old_ones(self):
        for name in ("old", "recent"):
            (self.directory / name).touch()
        os.utime(self.directory / "old", (0, 0))
        cache.put("key", b"value")
        self.assertEqual([(self.directory / name).exists() for name in ("old", "recent")], [False, True])

    def imported_in_a_new_run(self, source):
        directory = self.new_directory()
        (directory / "sample.py").write_text(source)
        with mock.patch.dict(sys.modules), mock.patch.dict(sys.path_importer_cache):
            cache.keep_bytecode(str(directory))
            with mock.patch.object(sys, "path", [str(directory)]):
                return importlib.import_module("sample")

    def test_a_source_is_compiled_once_wherever_it_is(self):
        self.imported_in_a_new_run("def word(): return 'a'")
        with mock.patch("builtins.compile", side_effect=AssertionError):
            sample = self.imported_in_a_new_run("def word(): return 'a'")
        self.assertEqual((sample.word(), sample.word.__code__.co_filename), ("a", sample.__file__))
        self.assertEqual(self.imported_in_a_new_run("def word(): return 'b'").word(), "b")
