"""The commands that Ansible's own run_command starts in a server."""

import json
import os
import subprocess
import unittest
from unittest import mock

import transport_support  # noqa: F401
from ansible.module_utils import basic

from terraform_ansible.fast.worker import children
from terraform_ansible.internals import speed


class Children(unittest.TestCase):
    def umask_of_a_command(self, **options):
        """Also tells whether Python had to copy the process."""
        arguments = {"_ANSIBLE_ARGS": json.dumps({"ANSIBLE_MODULE_ARGS": {}}).encode(), "_ANSIBLE_PROFILE": "legacy"}
        with mock.patch.multiple(basic, create=True, subprocess=subprocess, **arguments):
            children.speed_up(basic.__name__)
            with mock.patch.object(subprocess, "Popen", wraps=subprocess.Popen) as popen:
                _, output, _ = basic.AnsibleModule({}).run_command(["sh", "-c", "umask"], **options)
        return int(output, 8), "preexec_fn" in popen.call_args.kwargs

    def test_only_a_function_that_does_nothing_is_left_out(self):
        self.addCleanup(os.umask, os.umask(0o022))
        self.assertEqual(self.umask_of_a_command(umask=0o077), (0o077, True))
        umask, copies = self.umask_of_a_command()
        self.assertEqual(umask, 0o022)
        self.assertFalse(copies and speed.version() >= (2, 19))

    def test_any_other_function_is_kept(self):
        umask = 0

        def also_leaves_the_session():
            os.setsid()
            if umask:
                os.umask(umask)

        for function in (also_leaves_the_session, os.setsid, lambda: None):
            self.assertFalse(children.does_nothing(function))
