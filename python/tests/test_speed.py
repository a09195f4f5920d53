"""When the patches for speed and the fast transport are on."""

import sys
import unittest
from unittest import mock

import support
from ansible.plugins.connection import ssh

from terraform_ansible import speed, transport

PARTS = ("prepared_forks", "module_zips", "shared_forks")


class Gates(unittest.TestCase):
    def install(self, release, **broken):
        """Return the parts that are installed on a release, and what the log says."""
        sent = support.events(self)
        support.manifest(self, newest_version="2.22")
        parts = {name: mock.Mock() for name in PARTS}
        modules = {f"{speed.__name__}.{name}": part for name, part in {**parts, **broken}.items()}
        with (
            mock.patch.dict(sys.modules, modules),
            mock.patch.object(speed, "has_new_templating", lambda: release >= (2, 19)),
        ):
            with mock.patch.object(speed, "release", lambda version=None: (2, 22) if version else release):
                speed.install()
        return [name for name, part in parts.items() if part.install.called], [event["line"] for event in sent]

    def test_each_release_gets_the_parts_that_were_checked_on_it(self):
        self.assertEqual(self.install((2, 14)), (["prepared_forks"], []))
        self.assertEqual(self.install((2, 22)), (list(PARTS), []))
        for release in ((2, 23), (2, 100), (3, 0)):
            installed, (message,) = self.install(release)
            self.assertEqual(installed, [])
            self.assertRegex(message, "the patches for speed are off: .* newer than 2.22")

    def test_a_part_that_does_not_fit_leaves_the_others_on(self):
        installed, (message,) = self.install((2, 20), module_zips=None)
        self.assertEqual(installed, ["prepared_forks", "shared_forks"])
        self.assertRegex(message, "^module zips is off")

    def test_the_transport_is_off_only_if_it_cannot_be_imported(self):
        sent = support.events(self)
        self.assertIsNot(transport.accelerate(ssh.Connection, "/nowhere"), ssh.Connection)
        with mock.patch.dict(sys.modules, {f"{transport.__name__}.connection": None}):
            self.assertIs(transport.accelerate(ssh.Connection, "/nowhere"), ssh.Connection)
        self.assertRegex(sent[0]["line"], "^the fast transport is off")
