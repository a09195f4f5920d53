import json
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest

from terraform_ansible import observer, run


class Observer(unittest.TestCase):
    """An audit hook cannot be removed, so each test observes a Python of its own, as it would a local module."""

    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.top = os.path.realpath(temporary.name)
        self.project, self.notes_file = f"{self.top}/project", f"{self.top}/run/notes"
        self.write(self.notes_file)
        os.mkdir(self.project)

    def write(self, *names, content=""):
        for name in names:
            path = os.path.join(self.top, "project", name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w") as file:
                file.write(content)

    def observe(self, code, python_path=(), **environment):
        """Return the project's paths by their use."""
        environment = {
            "PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1", **environment,
            "PYTHONPATH": os.pathsep.join([os.path.join(run.PLUGINS, "site"), *python_path]),
            observer.VARIABLE: json.dumps({"notes_file": self.notes_file, "module": True}),
        }  # fmt: skip
        code = "import glob, os, pathlib, shutil, stat, subprocess, sys, tempfile\n" + textwrap.dedent(code)
        subprocess.run([sys.executable, "-c", code], cwd=self.project, env=environment, check=True)
        self.notes, uses = [], {}
        if os.path.exists(self.notes_file):
            with open(self.notes_file) as file:
                self.notes = [json.loads(line) for line in file]
        for note in self.notes:
            if (note.get("path", "") + "/").startswith(self.project + "/"):
                uses.setdefault(note["use"], set()).add(os.path.relpath(note["path"], self.project))
        return uses

    def test_every_way_to_ask_is_noted_whether_or_not_the_path_is_there(self):
        self.write("read", "dir/a", "tool", "copied")
        uses = self.observe("""
            os.path.exists("absent"), pathlib.Path("dir/b").is_file(), os.path.isdir(b"bytes"), os.path.islink("link")
            os.access("tool", os.X_OK), stat.S_IMODE(os.stat("copied").st_mode)
            pathlib.Path("read").read_text(), list(os.walk("dir"))
            os.path.exists("no\\0path"), os.path.exists(99), os.path.exists(b"caf\\xe9")
        """)
        self.assertEqual(uses["looked_at"], {"absent", "dir/b", "bytes", "copied", "caf\U0010ffe9"})
        self.assertEqual((uses["read"], uses["listed"], uses["executable"]), ({"read"}, {"dir"}, {"tool", "copied"}))
        self.assertIn("link", uses["link"])

    def test_a_pattern_and_realpath_tell_only_what_they_can(self):
        self.write("conf/a.conf", "releases/1/a")
        os.symlink("releases/1", f"{self.project}/current")
        uses = self.observe("""
            assert glob.glob("conf/*.conf") == ["conf/a.conf"]
            os.path.realpath("roles/web"), os.path.exists("current/../2")
        """)
        self.assertEqual(uses, {"listed": {"conf"}, "link": {"current"}, "looked_at": {"releases/2"}})
        self.assertEqual([note["pattern"] for note in self.notes if note["use"] == "listed"], ["*.conf"])

    def test_a_bytecode_cache_does_not_hide_its_source(self):
        self.write("plugin.py")
        for environment in ({}, {"PYTHONPYCACHEPREFIX": f"{self.top}/cache"}):
            for _ in ("makes the cache", "uses it"):
                self.write(self.notes_file)
                code = "sys.dont_write_bytecode = False; import plugin"
                uses = self.observe(code, **environment)
                self.assertEqual(uses["read"], {"plugin.py"})
                self.assertNotIn("listed", uses)

    def test_writes_are_told_from_touches(self):
        self.write("touched", "tree/deep/a", "moved")
        uses = self.observe("""
            open("made", "w").close(), os.rename("moved", "there"), shutil.rmtree("tree"), os.symlink("made", "link")
            os.utime("touched"), os.rmdir(tempfile.mkdtemp(dir="."))
        """)
        self.assertEqual(uses["written"] - uses["temporary"], {"made", "moved", "there", "tree", "link"})
        self.assertEqual((uses["touched"], len(uses["temporary"])), ({"touched"}, 1))
        self.assertNotIn("read", uses)

    def test_a_command_is_timed_and_only_its_plain_inputs_are_noted(self):
        self.write("checked.tar", "other", "site/a")
        self.write("bin/rsync", content="#!/bin/sh\n")
        os.chmod(f"{self.project}/bin/rsync", 0o755)
        uses = self.observe("""
            os.path.exists("checked.tar")
            subprocess.run(["true", "checked.tar", "other"])
            subprocess.run(["bin/rsync", "--exclude-from=other", "site/", "."])
        """)
        self.assertEqual((uses["read"], uses["tree"]), ({"checked.tar", "bin/rsync", "other"}, {"site"}))
        self.assertEqual([note["use"] for note in self.notes if "command" in note], ["command", "command_ended"] * 2)

    def test_the_program_finds_its_environment_and_its_own_sitecustomize(self):
        self.write("lib/sitecustomize.py", content="theirs = True")
        code = f"""
            import sitecustomize
            assert sitecustomize.theirs and os.environ["PYTHONPATH"] == "lib"
            assert "{observer.VARIABLE}" not in os.environ
            assert os.stat in os.supports_fd
        """
        self.observe(code, ["lib"])
        self.assertIn("started", [note["use"] for note in self.notes])

    def test_a_note_that_cannot_be_written_removes_the_file_and_fails_nothing_else(self):
        self.observe("""
            import resource
            resource.setrlimit(resource.RLIMIT_FSIZE, (60, 60))
            assert not os.path.exists("absent")
        """)
        self.assertFalse(os.path.exists(self.notes_file))
