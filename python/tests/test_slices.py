import unittest
from types import SimpleNamespace

import support
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.play import Play
from ansible.vars.manager import VariableManager

from terraform_ansible import slices
from terraform_ansible.internals import slicing

support.load_plugins()


def load(**keywords):
    files = DataLoader()
    data = {"hosts": "web", "gather_facts": False, **keywords}
    return Play.load(data, variable_manager=VariableManager(loader=files), loader=files)


def names(faults):
    return [fault.split(" in the ")[0] for fault in faults]


class Faults(unittest.TestCase):
    def test_play(self):
        for keywords, want in [
            ({}, []),
            ({"serial": ["100%"], "max_fail_percentage": 100, "any_errors_fatal": "no", "strategy": "free"}, []),
            ({"serial": [0], "throttle": 0, "run_once": False}, []),
            ({"serial": [1, "100%"]}, ["serial"]),
            ({"serial": ["50%"]}, ["serial"]),
            ({"max_fail_percentage": 0}, ["max_fail_percentage"]),
            ({"any_errors_fatal": "yes", "throttle": 2}, ["any_errors_fatal", "throttle"]),
            ({"hosts": "127.0.0.1"}, ["a play on localhost"]),
            ({"hosts": ["localhost"]}, ["a play on localhost"]),
        ]:
            with self.subTest(keywords):
                self.assertEqual(names(slices.play_faults(load(**keywords), [SimpleNamespace(implicit=False)])), want)

    def test_play_that_takes_in_localhost(self):
        faults = slices.play_faults(load(hosts="web:localhost"), [SimpleNamespace(implicit=True)])
        self.assertEqual(names(faults), ["a play on localhost"])

    def test_task(self):
        for task, want in [
            ({"debug": {}, "delegate_to": "localhost", "run_once": "false"}, []),
            ({"pause": {"seconds": 1}}, []),
            ({"meta": "end_host"}, []),
            ({"action": "{{ module }}"}, []),
            ({"debug": {}, "run_once": "{{ once }}"}, ["run_once"]),
            ({"block": [{"block": [{"debug": {}}]}], "any_errors_fatal": True}, ["any_errors_fatal"]),
            ({"block": [{"debug": {}}], "always": [{"debug": {}, "throttle": 1}]}, ["throttle"]),
            ({"debug": {}, "run_once": True, "tags": ["never"]}, []),
            ({"ansible.builtin.add_host": {"name": "a"}}, ["add_host"]),
            ({"local_action": "group_by key=a"}, ["group_by"]),
            ({"ansible.builtin.meta": "refresh_inventory"}, ["meta: refresh_inventory"]),
            ({"meta": "end_batch"}, ["meta: end_batch"]),
            ({"include_tasks": "absent.yml"}, []),
        ]:
            with self.subTest(task):
                tasks = slicing.tasks_of(load(tasks=[task]))
                self.assertEqual(names(fault for each in tasks for fault in slices.task_faults(each)), want)
