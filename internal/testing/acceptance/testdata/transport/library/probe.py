#!/usr/bin/python
"""Looks at its own process, or misbehaves in it."""

import atexit
import importlib
import os
import signal
import sys
import threading
import zipfile
from pathlib import Path

from ansible.module_utils import basic, tally
from ansible.module_utils.common import respawn

WORK = Path(os.environ["LAB_DIR"], "work")


def look() -> "dict[str, object]":
    tally.CALLS.append(1)
    try:
        package = importlib.import_module("lab_package").VERSION
    except ImportError:
        package = None
    archive = Path(__file__).parents[2]
    (WORK.parent / "payload").write_text(str(archive.parent))
    with zipfile.ZipFile(archive) as payload:
        shipped = sorted(set(payload.namelist()) - {"sitecustomize.py"})
    return {
        "shipped": shipped,
        "calls": len(tally.CALLS),
        "found_on_import": tally.FOUND_ON_IMPORT,
        "cwd": os.getcwd(),
        "umask": os.umask(0),
        "variables": {name: os.environ.get(name) for name in ("PROBE", "LC_CTYPE", "HOME", "PATH", "TERM")},
        "patched": hasattr(basic, "PATCHED"),
        "terminal": [os.isatty(fd) for fd in (0, 1, 2)],
        "descriptors": len(os.listdir("/dev/fd")),
        "signals": [str(signal.getsignal(number)) for number in (signal.SIGHUP, signal.SIGPIPE, signal.SIGTTOU)],
        "interpreter": sys.executable,
        "package": package,
        "respawned": respawn.has_respawned(),
    }


def main() -> None:
    module = basic.AnsibleModule({"do": {"default": "look"}})
    do = module.params["do"]
    if do == "respawn" and not respawn.has_respawned():
        respawn.respawn_module(sys.executable)
    if do != "look":
        with (WORK / "journal").open("a") as journal:
            print("probe", do, file=journal)
    if do == "disturb":
        os.chdir("/")
        os.umask(0o777)
        os.environ["PROBE"] = "leaked"
        basic.PATCHED = True
    elif do == "linger":
        atexit.register((WORK / "at-exit").write_text, "written")
        threading.Timer(0.2, (WORK / "from-thread").write_text, ["written"]).start()
        tally.LEFT_OPEN.append((WORK / "never-closed").open("w"))
        tally.LEFT_OPEN[0].write("written")
    elif do == "chatter":
        print("before the result")
        print("on standard error", file=sys.stderr)
    elif do == "raise":
        raise RuntimeError("the probe crashed")
    elif do == "exit":
        sys.exit("the probe left")
    elif do == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    elif do == "return":
        return
    module.exit_json(**look())


if __name__ == "__main__":
    main()
