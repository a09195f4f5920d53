import types
import unittest

import support
from ansible.release import __version__

from terraform_ansible import internals


class Internals(unittest.TestCase):
    def test_a_missing_name_ends_the_run_and_names_the_version(self):
        sent = support.events(self)
        with self.assertRaises(SystemExit):
            internals.around(types.ModuleType("queue"), "run")
        self.assertEqual(sent[0]["kind"], "error")
        self.assertIn(f"ansible-core {__version__}: queue has no run", sent[0]["message"])

    def test_a_speed_up_that_does_not_fit_is_logged_and_left_off(self):
        sent = support.events(self)
        with internals.optional("warming up"):
            internals.around(types.ModuleType("queue"), "run", required=False)(print)
        self.assertEqual([event["kind"] for event in sent], ["text"])
        self.assertIn(f"warming up is off with ansible-core {__version__}", sent[0]["message"])
