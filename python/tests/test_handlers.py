import unittest
from unittest import mock

import support
from ansible.inventory.host import Host
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.play import Play
from ansible.vars.manager import VariableManager

from terraform_ansible import handlers

WRITE = {"name": "Write", "debug": {}, "notify": "restart"}
RESTART = {"name": "restart", "debug": {}}


def setUpModule():
    support.load_plugins()


class Run:
    """One run of some plays on the hosts a and b, driven by hand. Its handlers are Ansible's own objects."""

    def __init__(self, test, *plays, earlier=()):
        self.sent, self.earlier = support.events(test), earlier
        self.hosts = {name: Host(name) for name in "ab"}
        data = DataLoader()
        self.plays = [Play.load({"hosts": "all", **play}, VariableManager(data), data) for play in plays]
        self.pending = handlers.PendingHandlers()
        self.pending.enable(earlier)
        self.pending.start_playbook(self.plays)
        self.start(0)

    def start(self, number):
        self.play = self.plays[number]
        self.tasks = [task for block in self.play.tasks for task in block.block]
        self.handlers = [handler for block in self.play.handlers for handler in block.block]
        self.pending.start_batch(self.play, list(self.hosts))

    def task(self, task, host="a", changed=False, status="ok", message="", changed_some_items=False, variables=None):
        self.pending.queued(host, task, variables or {})
        for name in handlers.keys.notifications(task) if changed else []:
            self.pending.notified_by_name(host, name)
        self.pending.ended(self.hosts[host], task, status, message, changed_some_items)

    def last_flush(self):
        for block in self.play.post_tasks:
            self.pending.meta(self.hosts["a"], block.block[0])

    def will_run(self):
        return [handler.name for handler in self.handlers if handler.is_host_notified(self.hosts["a"])]

    def left(self):
        """Return what the provider holds as pending after the events."""
        left = set(self.earlier)
        for event in self.sent:
            named = {handlers.Notification(**fields) for fields in event["handlers"]}
            left = {"Notified": left | named, "Handled": left - named, "HandlersDropped": left - named}.get(
                event["kind"], left
            )
        return left

    def names_left(self):
        return sorted(f"{n.host} {n.name}" for n in self.left())


class PendingHandlers(unittest.TestCase):
    def after_a_failure(self, *plays, **play):
        first = Run(self, {"name": "Web", "tasks": [WRITE], "handlers": [RESTART]})
        first.task(first.tasks[0], changed=True)
        self.assertEqual(first.names_left(), ["a restart"])
        return Run(self, *plays or [{"name": "Web", **play}], earlier=first.left())

    def test_is_restored_after_its_task_and_not_before(self):
        run = self.after_a_failure(
            tasks=[{**WRITE, "name": "New"}, {**WRITE, "debug": {"msg": "edited"}}], handlers=[RESTART]
        )
        run.task(run.tasks[0])
        self.assertEqual(run.will_run(), [])
        run.task(run.tasks[1])
        self.assertEqual(run.will_run(), ["restart"])
        run.task(run.handlers[0])
        self.assertEqual(run.names_left(), [])

    def test_stays_while_its_task_or_the_handler_itself_fails(self):
        run = self.after_a_failure(tasks=[WRITE], handlers=[RESTART])
        run.task(run.tasks[0], status="failed")
        run.pending.end_batch(["a"])  # The playbook has cleared the failure.
        run.pending.end_playbook(["a"], None)
        self.assertEqual((run.will_run(), run.names_left()), ([], ["a restart"]))

        run = self.after_a_failure(tasks=[WRITE], handlers=[RESTART])
        run.task(run.tasks[0])
        run.task(run.handlers[0], status="failed")
        self.assertEqual(run.names_left(), ["a restart"])

    def test_finds_a_play_that_was_renamed_and_runs_last_if_its_task_is_gone(self):
        run = self.after_a_failure({"name": "Web", "tasks": [WRITE]}, {"name": "Renamed", "handlers": [RESTART]})
        run.pending.end_batch(["a"])
        run.start(1)
        self.assertEqual(run.will_run(), [])
        run.last_flush()
        self.assertEqual(run.will_run(), ["restart"])

    def test_one_that_no_longer_exists_is_reported_as_gone(self):
        run = self.after_a_failure(tasks=[WRITE], handlers=[{**RESTART, "name": "other"}])
        run.last_flush()
        run.pending.end_batch(["a"])
        run.pending.end_playbook(["a"], None)
        self.assertEqual([event["kind"] for event in run.sent], ["HandlersDropped"])

    def test_is_named_when_end_host_drops_it(self):
        run = self.after_a_failure(tasks=[WRITE], handlers=[RESTART])
        run.pending.hosts_ended(["a"])
        self.assertEqual([event["kind"] for event in run.sent], ["HandlersDropped"])

    def test_stays_pending_if_tags_leave_out_its_play_or_the_flush(self):
        for is_restored in (False, True):
            run = self.after_a_failure(tasks=[WRITE], handlers=[RESTART])
            if is_restored:
                run.last_flush()
            run.pending.end_batch(["a"])
            with mock.patch.object(handlers.settings, "argument", {"skip_tags": ["web"]}.get):
                run.pending.end_playbook(["a"], None)
            self.assertEqual([event["kind"] for event in run.sent], ["HandlersLeftOut"])

    def test_alone_sees_its_tasks_result_as_changed(self):
        run = self.after_a_failure(tasks=[{**WRITE, "register": "conf"}, {"debug": {}}], handlers=[RESTART])
        result = {"changed": False, "results": [{"changed": False}, {"skipped": True}]}
        of_task, of_handler = {"conf": result}, {"conf": result}
        run.task(run.tasks[0])
        run.task(run.tasks[1], variables=of_task)
        run.task(run.handlers[0], variables=of_handler)
        self.assertEqual(of_handler["conf"], {"changed": True, "results": [{"changed": True}, {"skipped": True}]})
        self.assertFalse(of_task["conf"]["changed"])

    def test_is_named_and_dropped_if_it_cannot_run_as_it_would_have(self):
        for status, message in (
            ("skipped", ""),
            ("failed", "object of type 'dict' has no attribute 'dest'"),
            ("failed", "The 'changed' test expects a dictionary"),
        ):
            run = self.after_a_failure(tasks=[WRITE], handlers=[RESTART])
            run.task(run.tasks[0])
            run.task(run.handlers[0], status=status, message=message)
            self.assertEqual((run.sent[-1]["kind"], run.names_left()), ("HandlersDropped", []))

        run = self.after_a_failure(tasks=[WRITE], handlers=[RESTART])
        run.task(run.tasks[0], changed=True)
        run.task(run.handlers[0], status="failed", message="'typo' is undefined")
        self.assertEqual(run.names_left(), ["a restart"])

    def test_waits_for_the_same_turn_of_a_task_that_runs_twice(self):
        play = {"tasks": [WRITE], "handlers": [RESTART]}
        first = Run(self, play)
        first.task(first.tasks[0])
        first.task(first.tasks[0], changed=True)
        run = Run(self, play, earlier=first.left())
        run.task(run.tasks[0])
        self.assertEqual(run.will_run(), [])
        run.task(run.tasks[0])
        self.assertEqual(run.will_run(), ["restart"])

    def test_a_topic_notifies_each_listener_and_run_once_serves_every_host(self):
        listeners = [{"name": name, "debug": {}, "listen": "restart"} for name in ("one", "two")]
        run = Run(self, {"tasks": [WRITE], "handlers": listeners})
        for host in "ab":
            run.task(run.tasks[0], host, changed=True)
        run.pending.runs_once(run.handlers[0])
        run.task(run.handlers[0])
        self.assertEqual(run.names_left(), ["a two", "b two"])

    def test_an_include_is_done_only_when_its_tasks_are(self):
        for status, want in (("failed", ["a restart"]), ("ok", [])):
            run = Run(self, {"tasks": [WRITE], "handlers": [{"name": "restart", "include_tasks": "more.yml"}]})
            included = Run(self, {"handlers": [RESTART]}).handlers[0]
            run.sent = support.events(self)
            run.task(run.tasks[0], changed=True)
            run.task(run.handlers[0])
            run.task(included, status=status)
            run.task(run.tasks[0])
            self.assertEqual(run.names_left(), want)

    def test_a_loop_that_failed_after_a_change_notifies(self):
        run = Run(self, {"tasks": [WRITE], "handlers": [RESTART]})
        run.task(run.tasks[0], "a", status="failed", changed_some_items=True)
        run.task(run.tasks[0], "b", status="failed")
        self.assertEqual(run.names_left(), ["a restart"])

    def test_a_notification_that_is_first_seen_at_the_flush_ends_the_run(self):
        run = Run(self, {"tasks": [{"meta": "flush_handlers"}], "handlers": [RESTART]})
        run.pending.meta(run.hosts["a"], run.tasks[0])
        with self.assertRaises(SystemExit):
            run.pending.notified("a", run.handlers[0])
