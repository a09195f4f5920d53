"""Makes the package fast importable where the provider installs it, as terraform_ansible.fast."""

import base64
import functools
import io
import pathlib
import zipfile
from unittest import mock

from ansible.plugins import loader

import terraform_ansible

terraform_ansible.__path__.append(str(pathlib.Path(__file__).parents[1] / "python"))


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


@functools.cache
def load_plugins():
    """Ansible warns if it is done twice."""
    loader.init_plugin_loader()
