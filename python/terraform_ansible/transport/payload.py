"""Takes apart the script in which Ansible wraps a Python module. Any shape that is not known here falls back."""

from __future__ import annotations

import ast
import re
from typing import Any, NamedTuple

_LOADER = "ansible.module_utils._internal._ansiballz._loader"
_BASIC = "ansible.module_utils.basic"
# A server imports these once, before any fork. They only define things; other code, a user's above all, may act as it
# is imported, and so is imported anew by every task.
_SHARED = [
    _BASIC,
    _LOADER,
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
    "ansible.module_utils.facts.default_collectors",
]


class Payload(NamedTuple):
    name: str
    # The zip of the module and the code that it imports, in base64. It is the same for every task of a run.
    archive: bytes
    params: bytes
    # How the script hands over to the module, for worker/script.py: by a function of the zip's (from 2.19), or by
    # setting an attribute to the parameters, with what to print if the module returns without exiting.
    entry: dict[str, Any]


_CALL = b'\nif __name__ == "__main__":\n    _ansiballz_main(\n'
_CALL_ARGUMENTS = set(b"ansible_module module_fqn profile date_time rlimit_nofile params extensions zip_data".split())
_LOADER_CALL = re.compile(rb"_loader\.run_module\(([^)]*)\)")
_KEYWORD = re.compile(rb"(\w+)=")
_LOADER_ARGUMENTS = {b"json_params", b"profile", b"module_fqn", b"modlib_path", b"extensions"}

# From 2.22, both calls also pass on the secrets that the parameters hold.
_SECRETS = b"secrets"
_FROZEN_SET = re.compile(rb"frozenset\((\{.*\})?\)")

_ARCHIVE = re.compile(rb"\n    ZIPDATA = (\"\"\"|')")
_PARAMS = re.compile(rb"\n    ANSIBALLZ_PARAMS = (.*)\n")
# Nothing may come between setting the parameters and running the module, as the code for coverage does.
_RUN = re.compile(
    rb"_ANSIBLE_ARGS = json_params\s+runpy\.run_module\(mod_name='([^']+)', "
    rb"init_globals=dict\(_module_fqn='\1', _modlib_path=modlib_path\),[^)]*\)\s+print\('(.*)'\)\n"
)
_PLAIN_STRING = re.compile(rb"'[^'\\]*'")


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
    newer = values.keys() & {_SECRETS}
    if closing != b")" or values.keys() != _CALL_ARGUMENTS | newer:
        return None
    if not loader or set(_KEYWORD.findall(loader[1])) != _LOADER_ARGUMENTS | newer:
        return None
    if (values[b"rlimit_nofile"], values[b"extensions"]) != (b"0", b"{}"):
        return None
    name, params, profile = (_literal(values[key]) for key in (b"module_fqn", b"params", b"profile"))
    arguments: dict[str, Any] = {"profile": profile, "module_fqn": name, "extensions": {}}
    if newer:
        arguments["secrets"] = _strings(values[_SECRETS])
    entry = {"shared": _SHARED, "module": _LOADER, "function": "run_module", "arguments": arguments}
    return Payload(name, values[b"zip_data"][1:-1], params.encode(), entry)


def _from_template(script: bytes) -> Payload | None:
    """Before 2.19 the values are spread through the code."""
    opening = _ARCHIVE.search(script)
    if not opening or b"setrlimit" in script[: opening.start()]:
        return None
    archive, _, code = script[opening.end() :].partition(opening[1])
    run, params = _RUN.search(code), _PARAMS.search(code)
    if not run or not params:
        return None
    entry = {"shared": _SHARED, "module": _BASIC, "attribute": "_ANSIBLE_ARGS", "no_exit": run[2].decode()}
    return Payload(run[1].decode(), archive, _literal(params[1]).encode(), entry)


def _strings(source: bytes) -> list[str]:
    match = _FROZEN_SET.fullmatch(source)
    values = list(ast.literal_eval(match[1].decode())) if match and match[1] else []
    if not match or not all(isinstance(value, str) for value in values):
        raise TypeError("not a set of strings")
    return values


def _literal(source: bytes) -> str:
    if _PLAIN_STRING.fullmatch(source):
        return source[1:-1].decode()
    value = ast.literal_eval(source.decode())
    if not isinstance(value, str):
        raise TypeError("not a string")
    return value
