import ast
import pathlib
import re
import types
import unittest

import support
from ansible.release import __version__

from terraform_ansible import internals


class Internals(unittest.TestCase):
    def test_a_missing_name_ends_the_run_and_names_the_version(self):
        sent = support.events(self)
        with self.assertRaises(SystemExit):
            internals.around(types.ModuleType("queue"), "run")
        self.assertEqual(sent[0]["kind"], "error")
        self.assertIn(f"ansible-core {__version__}: queue has no run", sent[0]["message"])

    def test_a_speed_up_that_does_not_fit_is_logged_and_left_off(self):
        sent = support.events(self)
        with internals.optional("warming up"):
            internals.around(types.ModuleType("queue"), "run", required=False)(print)
        self.assertEqual([event["kind"] for event in sent], ["text"])
        self.assertIn(f"warming up is off with ansible-core {__version__}", sent[0]["message"])

    def test_no_other_code_uses_a_private_name_of_ansibles_or_replaces_a_function(self):
        package = pathlib.Path(internals.__file__).parent.parent
        transport = package.parents[2] / "transport" / "python"
        found = []
        for path in (*package.parent.glob("*_plugins/*.py"), *package.glob("*.py"), *transport.glob("*/*.py")):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Attribute) and re.match("_(?!asdict|replace)[a-z]", node.attr):
                    if getattr(node.value, "id", "") not in ("self", "os", "sys"):
                        found.append(f"{path.name}:{node.lineno} {node.attr}")
                if isinstance(node, ast.ImportFrom):
                    names = [alias.name for alias in node.names]
                    is_private = re.match(r"ansible.*\._[a-z]", ".".join([str(node.module), *names]))
                    if is_private or "around" in names:
                        found.append(f"{path.name}:{node.lineno} {names}")
        self.assertEqual(found, [])
