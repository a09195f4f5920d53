import types
import unittest

import support

from terraform_ansible import schedule


class Progress(unittest.TestCase):
    def setUp(self):
        self.progress = schedule.Progress(["first", "last"], ["a", "b", "idle"])
        self.progress.start_play("first", ["a", "b"])
        self.progress.settle("first", ["a", "b"])

    def test_no_host_finishes_a_playbook_whose_last_play_never_started(self):
        self.assertEqual(self.progress.finished(failed=[]), [])

    def test_a_host_in_a_batch_that_never_started_is_unfinished(self):
        self.progress.start_play("last", ["a", "b"])
        self.progress.settle("last", ["a"])
        self.progress.start_play("last", ["a", "b"])
        self.assertEqual(self.progress.finished(failed=[]), ["a", "idle"])

    def test_a_host_that_a_play_brings_in_counts_and_a_failed_one_does_not(self):
        self.progress.start_play("last", ["a", "added"])
        self.progress.settle("last", ["a", "added"])
        self.assertEqual(self.progress.finished(failed=["b"]), ["a", "idle", "added"])


def host(name, implicit=False):
    return types.SimpleNamespace(name=name, implicit=implicit)


class Selection(unittest.TestCase):
    def test_a_partial_run_skips_only_hosts_that_the_inventory_started_with(self):
        selected = schedule.selector(skip=["a", "added"], only=[], loaded=["a", "b"])
        self.assertEqual([name for name in ("a", "b", "added") if selected(host(name), "all")], ["b", "added"])

    def test_localhost_runs_only_in_a_play_of_its_own(self):
        selected = schedule.selector(skip=[], only=["leaving"], loaded=["leaving", "staying", "localhost"])
        self.assertTrue(selected(host("localhost"), ["localhost"]))
        self.assertTrue(selected(host("localhost", implicit=True), "localhost,web"))
        self.assertFalse(selected(host("localhost"), "all"))
        self.assertFalse(selected(host("staying"), ["localhost"]), "a group may be called localhost")

    def test_a_task_for_a_host_that_stays_ends_the_run_before_it_is_queued(self):
        support.manifest(self, only_hosts=["leaving"])
        sent = support.events(self)
        with self.assertRaises(SystemExit):
            schedule.Schedule().queued(host("staying"), task=None, variables={})
        self.assertEqual([event["kind"] for event in sent], ["Aborted"])
        self.assertIn("staying", sent[0]["message"])
