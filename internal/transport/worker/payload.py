"""Imports from the zip that Ansible builds for a module, compiling each file once for all modules."""

import gc
import importlib
import io
import sys
import warnings
import zipfile
import zipimport
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType
from typing import Any

from .wire import Declined

# Imported once, before any fork. These only define things; other code, a user's above all, may act as it is
# imported, and so is imported anew by every task.
SHARED = [
    "ansible.module_utils.basic",
    "ansible.module_utils._internal._ansiballz._loader",
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
    "ansible.module_utils.facts.default_collectors",
]


class Source:
    def __init__(self, path: str, text: bytes) -> None:
        self.path = path
        self.text = text
        self.code: CodeType | None = None

    def compile(self) -> CodeType:
        return self.code or compile(self.text, self.path, "exec", dont_inherit=True)

    def precompile(self) -> None:
        # A file with errors or warnings is left to the task, which must see them.
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            try:
                self.code = self.compile()
            except (SyntaxError, ValueError, Warning):
                pass


class Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source, archive: str) -> None:
        super().__init__(name, source.path)
        self.source = source
        self.archive = archive

    def get_code(self, fullname: "str | None") -> CodeType:
        return self.source.compile()

    def get_data(self, path: str) -> bytes:
        return self.source.text if path == self.path else zipimport.zipimporter(self.archive).get_data(path)


class Payload:
    def __init__(self, data: bytes, modules: "dict[str, Source]") -> None:
        self.data = data
        self.modules = modules


class Library:
    """The finder for the current payload. Every payload takes the same path, so that they can share code."""

    def __init__(self, archive: str) -> None:
        self.archive = archive
        self.sources: dict[tuple[str, int, int], Source] = {}
        self.imported: dict[str, Source] = {}
        self.current = Payload(b"", {})

    def read(self, data: bytes) -> Payload:
        modules = {}
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for entry in archive.infolist():
                if not entry.filename.endswith(".py"):
                    continue
                key = (entry.filename, entry.file_size, entry.CRC)
                if key not in self.sources:
                    self.sources[key] = Source(self.archive + "/" + entry.filename, archive.read(entry))
                    self.sources[key].precompile()
                name = entry.filename[: -len(".py")].replace("/", ".")
                if name.endswith(".__init__"):
                    modules[name[: -len(".__init__")]] = self.sources[key]
                else:
                    modules.setdefault(name, self.sources[key])
        return Payload(data, modules)

    def use(self, payload: Payload) -> None:
        """Makes a payload the one to import from. Its zip must be in place."""
        if any(payload.modules.get(name, source) is not source for name, source in self.imported.items()):
            raise Declined("the module replaces some of Ansible's own code")
        self.current = payload
        missing = [name for name in SHARED if name in payload.modules and name not in sys.modules]
        if not missing:
            return
        try:
            for name in missing:
                importlib.import_module(name)
        except (Exception, SystemExit) as error:  # Ansible exits on a Python that is too old for it.
            raise Declined("the interpreter cannot import Ansible's code") from error
        finally:
            self.imported.update((name, source) for name, source in payload.modules.items() if name in sys.modules)
            self.forget_archive()
        if hasattr(gc, "freeze"):
            gc.freeze()  # Or every fork's collector copies the whole heap.

    def forget_archive(self) -> None:
        """Drops what zipimport remembers of a zip that the next task replaces."""
        for path in [path for path in sys.path_importer_cache if path.startswith(self.archive)]:
            del sys.path_importer_cache[path]
        getattr(zipimport, "_zip_directory_cache", {}).pop(self.archive, None)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> "ModuleSpec | None":
        source = self.current.modules.get(name)
        if source is None:
            return None
        spec = ModuleSpec(name, Loader(name, source, self.archive), origin=source.path)
        spec.has_location = True
        if source.path.endswith("/__init__.py"):
            spec.submodule_search_locations = [source.path[: -len("/__init__.py")]]
        return spec
