"""What the unit tests share."""

import json
from unittest import mock

from terraform_ansible import run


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
