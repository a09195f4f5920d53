import os
import subprocess
import sys
import textwrap
import unittest

from terraform_ansible import shared_fork

PRELUDE = """
import atexit, os, signal, socket, sys, threading, time
from terraform_ansible import shared_fork

def say(*words):
    os.write(1, (" ".join(map(str, words)) + "\\n").encode())

def run(*works):
    shared_fork.run([
        shared_fork.Job(work, shared_fork.save(), lambda work=work: say(work.__name__, "ended")) for work in works
    ])
"""


class Turns(unittest.TestCase):
    """shared_fork.run ends its process, so each test has a Python of its own."""

    def play(self, code, status=0):
        command = [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(code)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        self.assertEqual((done.returncode, done.stderr), (status, ""))
        return done.stdout.splitlines()

    def test_a_job_keeps_its_turn_unless_it_says_that_it_waits(self):
        lines = self.play("""
            def a():
                say("a begins"); time.sleep(0.1); say("a goes on")
            def b():
                say("b begins")
            run(a, b)
        """)
        self.assertEqual([line for line in lines if "ended" not in line], ["a begins", "a goes on", "b begins"])

    def test_each_job_finds_its_own_globals_after_a_wait(self):
        lines = self.play("""
            host, (here, there) = None, socket.socketpair()
            shared_fork.keep_for_each_host(lambda: lambda saved=host: globals().update(host=saved))
            def asks():
                shared_fork.await_reply(here); say(host, here.recv(9))
            def answers():
                there.send(host.encode())
            jobs = []
            for host, work in [("a", asks), ("b", answers)]:
                jobs.append(shared_fork.Job(work, shared_fork.save(), bool))
            shared_fork.run(jobs)
        """)
        self.assertEqual(lines, ["a b'b'"])

    def test_a_job_that_leaves_runs_its_rest_once_and_changes_nothing_for_the_others(self):
        lines = self.play("""
            state, (here, there) = [], socket.socketpair()
            def leaves():
                try:
                    shared_fork.leave(); shared_fork.leave(); state.append("changed")
                    atexit.register(say, "cleaned up")
                    there.send(b"x")
                    there.recv(1)  # It no longer holds a turn.
                finally:
                    say("finally")
            def stays():
                shared_fork.await_reply(here); say(state); here.send(b"x")
            run(leaves, stays)
        """)
        self.assertEqual(
            [line for line in lines if line != "stays ended"], ["[]", "finally", "cleaned up", "leaves ended"]
        )

    def test_a_job_that_does_not_finish_fails_the_process(self):
        for ending in ("raise ValueError", "sys.exit(0)", "shared_fork.leave(); os.kill(os.getpid(), signal.SIGKILL)"):
            self.assertEqual(self.play(f"def job():\n  {ending}\nrun(job)", status=1), [], ending)

    def test_any_other_process_is_left_alone(self):
        pid = os.getpid()
        with shared_fork.waiting():
            shared_fork.leave()
        self.assertEqual(os.getpid(), pid)
