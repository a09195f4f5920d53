"""Appends every task's result to the file that RECORD names, a line of JSON each."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.plugins.callback import CallbackBase

# With more cores, two hosts would not share a fork.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def record(self, outcome: str, result: Any) -> None:
        entry = {
            "host": result._host.name,
            "task": result._task.get_name(),
            "outcome": outcome,
            "result": json.loads(self._dump_results(result._result, keep_invocation=True)),
            "diff": result._result.get("diff"),
        }
        with open(os.environ["RECORD"], "a") as file:
            print(json.dumps(entry), file=file)

    def v2_runner_on_ok(self, result: Any) -> None:
        self.record("ok", result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.record("failed", result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.record("skipped", result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.record("unreachable", result)
