import resource
import types
import unittest
from unittest import mock

import support
from ansible.executor.stats import AggregateStats

from terraform_ansible import check_mode, describe, limits, outputs, secret_values
from terraform_ansible.internals import callbacks, stats


def task(**keywords):
    defaults = {"action": "set_stats", "until": [], "failed_when": [], "when": []}
    defaults.update(loop=None, register=None, run_once=None, _role=None)
    return types.SimpleNamespace(**{**defaults, "get_path": lambda: "site.yml:3", **keywords})


class Outputs(unittest.TestCase):
    def setUp(self):
        support.manifest(self, max_output_bytes=1 << 20)
        self.sent = support.events(self)
        for name in ("set_custom_stats", "update_custom_stats"):
            self.addCleanup(setattr, AggregateStats, name, getattr(AggregateStats, name))
        stats.install(outputs.store)
        self.totals = AggregateStats()

    def flush(self, **arguments):
        outputs.flush("a", task(args=arguments), hidden=False)
        return [(event["name"], event["value"], event["owner"], event["aggregate"]) for event in self.sent]

    def test_each_value_is_sent_once_and_added_up_only_if_the_task_says_so(self):
        self.totals.update_custom_stats("version", "1.2", None)
        self.flush()
        self.totals.update_custom_stats("ports", (80, float("nan")), "a")
        self.assertEqual(self.flush(aggregate=True), [("version", "1.2", "", False), ("ports", [80, "nan"], "a", True)])
        outputs.check_none_missed(self.totals.custom)

    def test_an_error_in_storing_one_loses_no_later_one(self):
        self.totals.custom = {"_run": mock.MagicMock(**{"__setitem__.side_effect": KeyError})}
        with self.assertRaises(KeyError):
            self.totals.set_custom_stats("first", 1, None)
        self.totals.set_custom_stats("second", 2, "a")
        self.assertEqual([name for name, *_ in self.flush()], ["first", "second"])

    def test_one_that_was_set_out_of_our_sight_ends_the_run(self):
        with self.assertRaises(SystemExit):
            outputs.check_none_missed({"_run": {"unseen": 1}})


class Shapes(unittest.TestCase):
    def test_a_skipped_task_comes_as_a_result_or_in_parts(self):
        result = types.SimpleNamespace(host="a", task="meta", result={"skipped": True})
        for arguments in ([result], ["a", "meta", object()]):
            self.assertEqual(callbacks.parts(callbacks.skipped_result(*arguments)), ("a", "meta", {"skipped": True}))


class Causes(unittest.TestCase):
    def test_each_shape_of_failure(self):
        support.manifest(self, cut_mark="|")
        crash = "Traceback (most recent call last):\n  File x\nKeyError: 1"
        for result, want in (
            ({"censored": "x", "msg": "secret"}, "no_log hides the cause"),
            (
                {"rc": 2, "msg": "non-zero return code", "stderr": "full\nConnection to a closed."},
                "exit status 2: full",
            ),
            ({"module_stdout": "", "module_stderr": crash, "msg": "MODULE FAILURE"}, "the module crashed: KeyError: 1"),
            (
                {"failed_when_result": True, "rc": 0, "stdout": "OK"},
                "failed_when is true: b\nthe task itself: exit status 0: OK",
            ),
            ({"attempts": 2, "msg": "OK"}, "until was still false after 3 tries: a\nthe last try: OK"),
            ({"assertion": "port > 1024", "msg": "Assertion failed"}, "Assertion failed\nthis is false: port > 1024"),
            (
                {"url": "http://a/up", "status": 503, "msg": "Status 503", "content": "busy"},
                "http://a/up: Status 503\nbusy",
            ),
            ({"elapsed": 30, "msg": "Timeout when waiting for a:80"}, "Timeout when waiting for a:80 (after 30 s)"),
            ({"msg": "Task failed: no such user"}, "no such user"),
        ):
            self.assertEqual(describe.cause(task(until=["a"], failed_when=["b"]), result), want)

    def test_a_loop_has_its_cause_although_its_result_does_not_mark_the_items(self):
        item = {"item": "b", "ansible_loop_var": "item", "msg": "no such user"}
        loop = {"msg": "One or more items failed", "results": [{"item": "a"}, item]}
        self.assertEqual(describe.cause(task(), loop, [describe.item_cause(task(), item)]), 'item "b": no such user')

    def test_both_sides_of_every_diff_are_searched(self):
        diff = [{"before": "old", "after": {"mode": 420}}, {"prepared": "text"}]
        self.assertEqual(describe.diff_sides(diff), ["old", "420", "text"])


class Decrypted(unittest.TestCase):
    def test_secrets_in(self):
        for plaintext, want in {
            "db:\n  user: ann\n  ports: [5432]\n  tls: true\n  old: null\n": ["ann", "5432"],
            "- name: Write\n  copy: {content: hidden}\n": ["hidden"],
            "a: &a [one, *a]\nb: two\n": ["one", "two"],
            "pass: word": ["pass: word", "word"],
            "-----BEGIN KEY-----\nAAAA\n": ["-----BEGIN KEY-----\nAAAA\n"],
            "{not yaml": ["{not yaml"],
        }.items():
            self.assertEqual([value for _, value in secret_values.secrets_in(plaintext)], want)


class CheckMode(unittest.TestCase):
    def test_only_what_a_real_run_would_skip_too_is_left_out(self):
        skips, conditional = check_mode.Skips(), {"skipped": True, "skip_reason": "Conditional result was False"}
        with mock.patch.object(check_mode.settings, "argument", {"check": True}.get):
            for keywords, result, want in (
                ({"when": ["version > 1"]}, conditional, False),
                ({"register": "migrated"}, {"skipped": True}, True),
                ({"when": ["migrated is changed"]}, conditional, True),
                ({"when": ["not ansible_check_mode"]}, conditional, True),
                ({"loop": [1, 2]}, {"results": [{"changed": False}, {"skipped": True}]}, True),
                ({"loop": [1]}, {"skipped": True, "results": [conditional]}, False),
            ):
                for part in (*result.get("results", ()), result):
                    if part.get("skipped"):
                        skips.note("a", task(**keywords), part)
                self.assertEqual(skips.task_ended("a", task(**keywords)), want, keywords)


class Limits(unittest.TestCase):
    def test_the_soft_limit_is_raised_for_the_forks(self):
        none = resource.RLIM_INFINITY
        for before, forks, want in (
            ((256, none), 64, 4096),
            ((256, 256), 24, 256),
            ((16, 32), 1, 32),
            ((1024, none), 1000, 16000),
            ((65536, 65536), 16, 65536),
        ):
            set_limit = mock.Mock()
            with mock.patch.multiple(resource, getrlimit=mock.Mock(return_value=before), setrlimit=set_limit):
                limits.allow_forks(forks)
            self.assertEqual((set_limit.call_args.args[1] if set_limit.called else before)[0], want)
