"""Takes apart the script in which Ansible wraps a Python module. Any shape that is not known here falls back."""

from __future__ import annotations

import ast
import base64
import hashlib
import re
import struct
from typing import NamedTuple

# The sizes in a zip entry's own header: zipfile does not tell where an entry's data starts.
_ZIP_ENTRY = struct.Struct("<18xI4xHH")


class Payload(NamedTuple):
    name: str
    # The zip of the module and the code that it imports, in base64. It is the same for every task of a run.
    archive: bytes
    params: bytes
    # From ansible-core 2.19: how the parameters and the result are serialised.
    profile: str = ""
    # Before 2.19: what the script prints when the module returns without exiting.
    no_exit: str = ""

    def digest(self) -> str:
        return hashlib.sha256(self.archive).hexdigest()[:24]

    def pieces(self) -> list[tuple[str, bytes]]:
        """Cuts the zip where each file's data starts and ends, and names the data: most of it is in every zip."""
        data, pieces, position = base64.b64decode(self.archive), [], 0
        while data.startswith(b"PK\3\4", position):
            size, name_size, extra_size = _ZIP_ENTRY.unpack_from(data, position)
            start = position + _ZIP_ENTRY.size + name_size + extra_size
            content = data[start : start + size]
            pieces += [("", data[position:start]), (hashlib.sha256(content).hexdigest()[:16], content)]
            position = start + size
        return [*pieces, ("", data[position:])]


_CALL = b'\nif __name__ == "__main__":\n    _ansiballz_main(\n'
_CALL_ARGUMENTS = set(b"ansible_module module_fqn profile date_time rlimit_nofile params extensions zip_data".split())
_LOADER_CALL = re.compile(rb"_loader\.run_module\(([^)]*)\)")
_KEYWORD = re.compile(rb"(\w+)=")
_LOADER_ARGUMENTS = {b"json_params", b"profile", b"module_fqn", b"modlib_path", b"extensions"}

_ARCHIVE = re.compile(rb"\n    ZIPDATA = (\"\"\"|')")
_PARAMS = re.compile(rb"\n    ANSIBALLZ_PARAMS = (.*)\n")
# Nothing may come between setting the parameters and running the module, as the code for coverage does.
_RUN = re.compile(
    rb"_ANSIBLE_ARGS = json_params\s+runpy\.run_module\(mod_name='([^']+)', "
    rb"init_globals=dict\(_module_fqn='\1', _modlib_path=modlib_path\),[^)]*\)\s+print\('(.*)'\)\n"
)


def parse(script: bytes) -> Payload | None:
    if b"_ANSIBALLZ_WRAPPER = True" not in script[:512]:
        return None
    try:
        code, found, call = script.partition(_CALL)
        return _from_call(code, call) if found else _from_template(script)
    except (ValueError, SyntaxError, TypeError):
        return None


def _from_call(code: bytes, call: bytes) -> Payload | None:
    """From 2.19 the script ends in a call, with an argument on each line."""
    *lines, closing, _ = call.split(b"\n")
    values = dict(line[:-1].split(b"=", 1) for line in lines)
    loader = _LOADER_CALL.search(code)
    if (
        closing != b")"
        or values.keys() != _CALL_ARGUMENTS
        or (values[b"rlimit_nofile"], values[b"extensions"]) != (b"0", b"{}")
        or not loader
        or set(_KEYWORD.findall(loader[1])) != _LOADER_ARGUMENTS
    ):
        return None
    name, params, profile = (_literal(values[key]) for key in (b"module_fqn", b"params", b"profile"))
    return Payload(name, values[b"zip_data"][1:-1], params.encode(), profile=profile)


def _from_template(script: bytes) -> Payload | None:
    """Before 2.19 the values are spread through the code."""
    opening = _ARCHIVE.search(script)
    if not opening or b"setrlimit" in script[: opening.start()]:
        return None
    archive, _, code = script[opening.end() :].partition(opening[1])
    run, params = _RUN.search(code), _PARAMS.search(code)
    if not run or not params:
        return None
    return Payload(run[1].decode(), archive, _literal(params[1]).encode(), no_exit=run[2].decode())


def _literal(source: bytes) -> str:
    value = ast.literal_eval(source.decode())
    if not isinstance(value, str):
        raise TypeError("not a string")
    return value
