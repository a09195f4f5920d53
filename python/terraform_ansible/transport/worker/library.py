"""Imports from the zip that Ansible builds for a module, compiling each file once for all modules."""

import _imp
import importlib
import importlib.util
import io
import marshal
import sys
import warnings
import zipfile
import zipimport
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType
from typing import Any

from .wire import Declined

# Pythons that agree on this can use each other's bytecode.
BYTECODE = f"{importlib.util.MAGIC_NUMBER.hex()} {sys.flags.optimize}"


class Source:
    def __init__(self, path: str, code: "CodeType | None") -> None:
        self.path = path
        # None for a file with errors or warnings. It is left to the task, which must see them.
        self.code = code


class Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source, archive: str) -> None:
        super().__init__(name, source.path)
        self.code = source.code
        self.archive = archive

    def get_code(self, fullname: "str | None") -> CodeType:
        return self.code or compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def get_data(self, path: str) -> bytes:
        return zipimport.zipimporter(self.archive).get_data(path)

    def get_resource_reader(self, name: "str | None" = None) -> Any:
        """For importlib.resources, through which dnf finds a file of its own from ansible-core 2.21."""
        parents = self.name.split(".")[:-1]
        return zipimport.zipimporter("/".join([self.archive, *parents])).get_resource_reader(self.name)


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
        # Bytecode from earlier servers, and for later ones.
        self.inherited: dict[tuple[str, int, int], bytes] = {}
        self.compiled = io.BytesIO()

    def inherit(self, compiled: bytes) -> None:
        stream = io.BytesIO(compiled)
        while stream.tell() < len(compiled):
            key, code = marshal.load(stream)
            self.inherited[key] = code

    def take_compiled(self) -> bytes:
        """Returns what was compiled since the last call, for another library's inherit."""
        compiled, self.compiled = self.compiled, io.BytesIO()
        return compiled.getvalue()

    def read(self, data: bytes) -> Payload:
        modules = {}
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for entry in archive.infolist():
                if not entry.filename.endswith(".py"):
                    continue
                key = (entry.filename, entry.file_size, entry.CRC)
                if key not in self.sources:
                    path = self.archive + "/" + entry.filename
                    self.sources[key] = Source(path, self.compile(key, path, archive))
                name = entry.filename[: -len(".py")].replace("/", ".")
                if name.endswith(".__init__"):
                    modules[name[: -len(".__init__")]] = self.sources[key]
                else:
                    modules.setdefault(name, self.sources[key])
        return Payload(data, modules)

    def compile(self, key: "tuple[str, int, int]", path: str, archive: zipfile.ZipFile) -> "CodeType | None":
        if key in self.inherited:
            code: CodeType = marshal.loads(self.inherited.pop(key))
            vars(_imp)["_fix_co_filename"](code, path)  # As importlib does for a .pyc that has moved.
            return code
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            try:
                code = compile(archive.read(key[0]), path, "exec", dont_inherit=True)
            except (SyntaxError, ValueError, Warning):
                return None
        marshal.dump((key, marshal.dumps(code)), self.compiled)
        return code

    def use(self, payload: Payload, shared: "list[str]") -> bool:
        """Makes a payload, whose zip is in place, the one to import from. Returns whether it imported any of shared."""
        if any(payload.modules.get(name, source) is not source for name, source in self.imported.items()):
            raise Declined("the module replaces some of Ansible's own code")
        self.current = payload
        missing = [name for name in shared if name in payload.modules and name not in sys.modules]
        if not missing:
            return False
        try:
            for name in missing:
                importlib.import_module(name)
        except (Exception, SystemExit) as error:  # Ansible exits on a Python that is too old for it.
            raise Declined("the interpreter cannot import Ansible's code") from error
        finally:
            self.imported.update((name, source) for name, source in payload.modules.items() if name in sys.modules)
            self.forget_archive()
        return True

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
