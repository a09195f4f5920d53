"""Starts a part of the worker in a Python that has nothing on its command line for pgrep or pkill to match."""

import gc
import sys

# The script on Python's standard input. It runs the next line from descriptor 3, which becomes the standard input.
# It has no character that is special to a shell within quotes.
FIRST_LINE = "import io,os;os.dup2(3,0);exec(eval(io.BufferedReader(io.FileIO(3)).readline()))"
# What a part writes once it runs.
GREETING = b"terraform-ansible ready\n"

PACKAGE = "terraform_ansible_worker"
# The files of each part. Each comes after those that it imports.
PARTS = {
    "dispatcher": ["boot", "wire", "login", "inlet", "servers", "dispatcher"],
    "server": ["wire", "watch", "library", "script", "task", "server"],
}


def second_line(part: str, sources: "dict[str, str]") -> bytes:
    return ascii(f"{sources['boot']}\nboot({part!r}, {sources!r})").encode() + b"\n"


def boot(part: str, sources: "dict[str, str]") -> None:
    # Before any import: a json.py in the home directory must not be picked up.
    sys.path[:] = [entry for entry in sys.path if entry not in ("", ".")]
    # Starting makes many objects and little garbage. The dispatcher and a server's forks turn it on again.
    gc.disable()
    package = sys.modules[PACKAGE] = type(sys)(PACKAGE)
    for name in PARTS[part]:
        module = sys.modules[PACKAGE + "." + name] = type(sys)(PACKAGE + "." + name)
        module.__package__ = PACKAGE
        setattr(package, name, module)
        exec(compile(sources[name], "<" + module.__name__ + ">", "exec"), vars(module))
    sys.stdout.buffer.write(GREETING)
    sys.stdout.buffer.flush()
    module.main(sources)
