"""The scripts here have only the lines that the parser looks for."""

import unittest

from terraform_ansible.transport import payload

PARAMS = '{"ANSIBLE_MODULE_ARGS": {"data": "it\'s \\n é"}}'
START = "#!/usr/bin/python3\n_ANSIBALLZ_WRAPPER = True\n"


def call(loader="extensions=e", **changes):
    """From 2.19."""
    values = {
        "ansible_module": "ping", "module_fqn": "ansible.modules.ping", "profile": "legacy", "date_time": None,
        "rlimit_nofile": 0, "params": PARAMS, "extensions": {}, "zip_data": "UEs=", **changes,
    }  # fmt: skip
    code = f"_loader.run_module(json_params=j, profile=p, module_fqn=m, modlib_path=z, {loader})\n"
    arguments = "".join(f"{name}={value!r},\n" for name, value in values.items())
    return f'{START}{code}\nif __name__ == "__main__":\n    _ansiballz_main(\n{arguments})\n'.encode()


def template(quote, before="", between=""):
    """Before 2.19."""
    return (
        f"{START}{before}\n    ZIPDATA = {quote}UEs={quote}\n"
        f"    basic._ANSIBLE_ARGS = json_params\n{between}"
        "    runpy.run_module(mod_name='ansible.modules.ping', "
        "init_globals=dict(_module_fqn='ansible.modules.ping', _modlib_path=modlib_path), alter_sys=True)\n"
        f"    print('no exit')\n    ANSIBALLZ_PARAMS = {PARAMS!r}\n"
    ).encode()


class Parse(unittest.TestCase):
    def test_reads_each_known_shape(self):
        for script, entry in [
            (call(), {"arguments": {"profile": "legacy", "module_fqn": "ansible.modules.ping", "extensions": {}}}),
            (template('"""'), {"no_exit": "no exit"}),
            (template("'"), {"no_exit": "no exit"}),
        ]:
            found = payload.parse(script)
            self.assertEqual(found[:3], ("ansible.modules.ping", b"UEs=", PARAMS.encode()))
            self.assertEqual({name: found.entry[name] for name in entry}, entry)

    def test_passes_on_the_secrets_of_a_newer_release(self):
        for secrets in ([], ["it's", 'a "b"}) \\ é\n']):
            found = payload.parse(call("extensions=e, secrets=s", secrets=frozenset(secrets)))
            self.assertCountEqual(found.entry["arguments"]["secrets"], secrets)

    def test_refuses_a_script_that_does_more(self):
        for name, script in {
            "no wrapper": b"print('{}')",
            "a limit": call(rlimit_nofile=500),
            "a debugger": call(extensions={"_debugpy": {}}),
            "secrets that the loader does not get": call(secrets=frozenset()),
            "secrets of another type": call("extensions=e, secrets=s", secrets=["a"]),
            "a new argument": call(sandbox=True),
            "a new argument of the loader": call("extensions=e, sandbox=s"),
            "parameters that are not text": call(params={}),
            "code after the call": call() + b"more()\n",
            "a limit, before 2.19": template("'", before="resource.setrlimit(0, 0)"),
            "coverage, before 2.19": template("'", between="    cov.start()\n"),
        }.items():
            self.assertIsNone(payload.parse(script), name)

    def test_refuses_a_script_that_is_cut_short(self):
        for script in (call(), template("'")):
            for size in range(len(script) - 1):
                self.assertIsNone(payload.parse(script[:size]), size)
