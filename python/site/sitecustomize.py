"""Starts the observer where the provider has no other way in: in a local module, and in ansible-galaxy.

Python imports this file at start, because its directory is first in PYTHONPATH. It then takes itself out of the
way, so that the program and its children find the environment and the sitecustomize that they would have had.
"""

import json
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_PROGRAM = os.path.basename(getattr(sys, "argv", [""])[0])


def _observe():
    # type: () -> None
    sys.path.insert(0, os.path.dirname(_HERE))
    from terraform_ansible import observer

    del sys.path[0]
    observer.install(**json.loads(os.environ[observer.VARIABLE]))
    observer.write("started")
    # An async task's module is a child of Ansible's wrapper.
    if "async_wrapper" not in _PROGRAM:
        del os.environ[observer.VARIABLE]
        others = os.environ.pop("PYTHONPATH").partition(os.pathsep)[2]
        if others:
            os.environ["PYTHONPATH"] = others


def _import_the_usual_one():
    # type: () -> None
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", ours)


sys.path[:] = [entry for entry in sys.path if entry != _HERE]
_import_the_usual_one()
if hasattr(sys, "addaudithook") and "TF_ANSIBLE_OBSERVER" in os.environ:  # From Python 3.8.
    _observe()
