"""What the unit tests share."""

import base64
import functools
import io
import json
import os
import zipfile
from unittest import mock

from ansible.plugins import loader

from terraform_ansible import internals, run

SEED = int(os.environ.get("TEST_SEED") or 1)
HAS_NEW_TEMPLATING = internals.release() >= (2, 19)
run.MANIFEST["new_templating_version"] = "2.19"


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

    def take(line):
        envelope = json.loads(line)
        sent.append({"kind": envelope["kind"], **envelope["fields"]})

    patch = mock.patch.object(run, "write", take)
    patch.start()
    test.addCleanup(patch.stop)
    return sent


def encoded_zip(files):
    """Return a zip of these names and texts in base64, as a module's script holds it."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return base64.b64encode(data.getvalue())


def restore(test, owner, *names):
    """Undo, after the test, what it does to these attributes."""
    for name in names:
        patch = mock.patch.object(owner, name, getattr(owner, name))
        patch.start()
        test.addCleanup(patch.stop)
