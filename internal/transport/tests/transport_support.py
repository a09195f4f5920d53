"""Makes the package fast importable where the provider installs it, as terraform_ansible.fast."""

import base64
import io
import pathlib
import zipfile

import terraform_ansible

terraform_ansible.__path__.append(str(pathlib.Path(__file__).parents[1] / "python"))


def encoded_zip(files):
    """Return a zip of these names and texts in base64, as a module's script holds it."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return base64.b64encode(data.getvalue())
