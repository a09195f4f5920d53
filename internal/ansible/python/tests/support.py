"""What the unit tests share."""

import functools
import json
from unittest import mock

from ansible.plugins import loader

from terraform_ansible import run


@functools.cache
def load_plugins():
    """Ansible warns if it is done twice. Before 2.15, importing the loader does it."""
    getattr(loader, "init_plugin_loader", lambda: None)()


def manifest(test, **fields):
    """Set fields of the manifest for the time of a test."""
    patch = mock.patch.dict(run.MANIFEST, fields)
    patch.start()
    test.addCleanup(patch.stop)


def events(test):
    """Return a list that receives the events which are sent during a test."""
    sent = []
    patch = mock.patch.object(run, "write", lambda line: sent.append(json.loads(line)))
    patch.start()
    test.addCleanup(patch.stop)
    return sent
