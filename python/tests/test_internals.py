import ast
import pathlib
import re
import types
import unittest

import support
from ansible.release import __version__

from terraform_ansible import internals

ROOT = pathlib.Path(internals.__file__).parents[2]
SOURCES = {
    str(path.relative_to(ROOT)).removeprefix("terraform_ansible/"): ast.parse(path.read_text())
    for path in ROOT.rglob("*.py")
    if path.parent.name != "tests"
}
# The functions that replace the name which is their second argument, or else their first.
REPLACERS = {"around": 1, "setattr": 1, "_wrap": 1, "override": 0, "override_argument": 0}


def is_private(node):
    if isinstance(node, ast.Attribute):
        is_ours = getattr(node.value, "id", "") in ("self", "os", "sys", "atexit", "threads")
        return re.match("_(?!asdict|replace)[a-z]", node.attr) and not is_ours
    if isinstance(node, ast.ImportFrom):
        return re.match(r"ansible.*\._[a-z]", ".".join([str(node.module), *(alias.name for alias in node.names)]))
    return False


def own_attributes(tree):
    """Yield the attributes that the classes in a file define."""
    for cls in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        yield from (statement.target.id for statement in cls.body if isinstance(statement, ast.AnnAssign))
        yield from (
            target.id for statement in cls.body if isinstance(statement, ast.Assign) for target in statement.targets
        )
        for node in ast.walk(cls):
            if (
                isinstance(node, ast.Attribute)
                and isinstance(node.ctx, ast.Store)
                and ast.unparse(node.value) == "self"
            ):
                yield node.attr


def replaced(tree, own):
    """Yield the names that a file gives a value in something that is not ours. One that is computed is in <>."""

    def name_in(node):
        return node.value if isinstance(node, ast.Constant) else f"<{ast.unparse(node)}>"

    def is_namespace(node):
        return re.fullmatch(r"vars\(.*\)|.*\.__dict__", ast.unparse(node))

    for node in ast.walk(tree):
        is_set = isinstance(getattr(node, "ctx", None), ast.Store)
        if isinstance(node, ast.Attribute) and is_set and node.attr not in own and ast.unparse(node.value) != "self":
            yield node.attr
        elif isinstance(node, ast.Subscript) and is_set and is_namespace(node.value):
            yield name_in(node.slice)
        elif isinstance(node, ast.Call):
            function = ast.unparse(node.func).rpartition(".")[2]
            if function in REPLACERS:
                yield name_in(node.args[REPLACERS[function]])
            elif function == "update" and is_namespace(node.func.value):
                yield from (keyword.arg for keyword in node.keywords)


class Internals(unittest.TestCase):
    def test_a_missing_name_ends_the_run_and_names_the_version(self):
        sent = support.events(self)
        with self.assertRaises(SystemExit):
            internals.around(types.ModuleType("queue"), "run")
        self.assertEqual(sent[0]["kind"], "Aborted")
        self.assertIn(f"ansible-core {__version__}: queue has no run", sent[0]["message"])

    def test_a_speed_up_that_does_not_fit_is_logged_and_left_off(self):
        sent = support.events(self)
        with internals.optional("warming up"):
            internals.around(types.ModuleType("queue"), "run", required=False)(print)
        self.assertEqual([event["kind"] for event in sent], ["LogLine"])
        self.assertIn(f"warming up is off with ansible-core {__version__}", sent[0]["line"])

    def test_no_other_code_uses_a_private_name_of_ansibles(self):
        found = []
        for name, tree in SOURCES.items():
            if not name.startswith(("internals/", "speed/", "transport/worker/")):
                found += [f"{name}:{node.lineno}" for node in ast.walk(tree) if is_private(node)]
        self.assertEqual(found, [])

    def test_the_table_lists_every_name_that_is_replaced(self):
        rows = re.findall(r"^\| `(\S+\.py)` \| (.*?) \|", (ROOT / "README.md").read_text(), re.MULTILINE)
        listed = {(file, name.rpartition(".")[2]) for file, names in rows for name in re.findall("`(.*?)`", names)}
        own = {name for tree in SOURCES.values() for name in own_attributes(tree)}
        self.assertEqual({(file, name) for file, tree in SOURCES.items() for name in replaced(tree, own)}, listed)

    def test_each_way_to_replace_a_name_is_found(self):
        code = """
around(A, "wrapped")(f)
setattr(A, "set", 1)
A.b.assigned = 1
A.first, own.ours = 1, 2
A.added += 1
vars(A)["in_vars"] = 1
vars(A).update(updated=1)
A.__dict__["in_dict"] = 1
self.attribute = 1
for name in ("one", "two"):
    setattr(A, name, 1)
"""
        want = {"wrapped", "set", "assigned", "first", "added", "in_vars", "updated", "in_dict", "<name>"}
        self.assertEqual(set(replaced(ast.parse(code), {"ours"})), want)
