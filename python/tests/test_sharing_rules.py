"""Which hosts share a fork. The acceptance tests show that they stay apart in it."""

import unittest

import support
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.task import Task

if support.HAS_NEW_TEMPLATING:
    from terraform_ansible.speed import shared_forks, sharing_rules

    class Spreading(unittest.TestCase):
        def test_few_hosts_leave_a_core_to_the_main_process_and_many_take_all(self):
            for hosts, cores, want in [
                (5, 1, 5),
                (5, 2, 5),
                (15, 2, 15),
                (16, 2, 8),
                (17, 2, 9),
                (7, 8, 1),
                (64, 8, 8),
            ]:
                self.assertEqual(shared_forks.hosts_for_each_fork(hosts, cores), want, (hosts, cores))

    class Rules(unittest.TestCase):
        def shares(self, task, **variables):
            loaded = Task.load({"connection": "ssh", **task}, loader=DataLoader())
            return sharing_rules.may_share(loaded, {"ansible_play_batch": ["a", "b"], **variables})

        def test_modules_and_listed_actions_share(self):
            for task in [{"ping": {}}, {"ansible.builtin.copy": {}}, {"debug": {}, "loop": [1]}, {"command": "true"}]:
                self.assertTrue(self.shares(task), task)

        def test_actions_that_sleep_or_ask_do_not(self):
            for action in ("pause", "reboot", "wait_for_connection", "raw", "script", "add_host"):
                self.assertFalse(self.shares({action: {}}), action)

        def test_keywords_that_need_a_process_do_not(self):
            keywords = {"async": 1, "delegate_to": "b", "retries": 2, "run_once": True, "throttle": 1, "timeout": 1}
            keywords |= {"until": "true", "loop_control": {"pause": 1}, "connection": "local"}
            for name, value in keywords.items():
                self.assertFalse(self.shares({"ping": {}, name: value}), name)

        def test_one_host_or_another_connection_does_not(self):
            self.assertFalse(self.shares({"ping": {}}, ansible_play_batch=["a"]))
            for connection in ("local", "winrm", "{{ chosen }}"):
                self.assertFalse(self.shares({"ping": {}}, ansible_connection=connection), connection)
