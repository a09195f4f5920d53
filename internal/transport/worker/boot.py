"""Loads the worker from standard input, and runs the part that the command line names."""

import sys

# Before any other import: a json.py in the home folder must not be picked up.
sys.path[:] = [entry for entry in sys.path if entry not in ("", ".")]

PACKAGE = "terraform_ansible_worker"
# Each part comes after those that it imports.
PARTS = {
    "agent": ["wire", "watch", "launch", "agent"],
    "server": ["wire", "watch", "payload", "task", "server"],
}


def boot() -> None:
    import json

    line = sys.stdin.buffer.readline()
    sources = json.loads(line.decode())
    package = sys.modules[PACKAGE] = type(sys)(PACKAGE)
    for name in PARTS[sys.argv[1]]:
        part = sys.modules[PACKAGE + "." + name] = type(sys)(PACKAGE + "." + name)
        part.__package__ = PACKAGE
        setattr(package, name, part)
        exec(compile(sources[name], "<" + part.__name__ + ">", "exec"), vars(part))
    source = sources["boot"].encode()
    part.main(b"%d\n%s%s" % (len(source), source, line))


if __name__ == "__main__":
    boot()
