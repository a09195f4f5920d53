"""The parts that speed up Ansible's own processes, each against the installed Ansible."""

import ast
import os
import sys
import tempfile
import unittest
from unittest import mock

from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader
from ansible.plugins.connection import ssh
from transport_support import load_plugins, restore

from terraform_ansible import fast, internals, run
from terraform_ansible.internals import speed, speed_connection, speed_imports
from terraform_ansible.internals.speed_store import Store


def new_store(test):
    store = Store(tempfile.gettempdir())
    test.addCleanup(store.file.close)
    return store


class TurningOff(unittest.TestCase):
    def logged(self):
        messages = []
        patch = mock.patch.object(internals, "emit", lambda kind, message: messages.append(message))
        patch.start()
        self.addCleanup(patch.stop)
        return messages

    def test_a_newer_release_gets_the_stock_connection_and_no_patch(self):
        messages = self.logged()
        for version in ("2.22.0.dev0", "2.100.1", "3.0.0"):
            with mock.patch.object(speed, "__version__", version), mock.patch.object(speed, "install") as install:
                self.assertIs(fast.accelerate(ssh.Connection, "/nowhere/broker"), ssh.Connection)
            install.assert_not_called()
            self.assertRegex(messages.pop(), "the fast transport is off .* up to 2.21")

    def test_a_connection_without_a_command_line_stays_as_it_is(self):
        messages = self.logged()
        self.assertIs(fast.accelerate(dict, "/nowhere/broker"), dict)
        self.assertRegex(messages[0], "the fast transport is off .*_build_command")

    def test_a_part_that_does_not_fit_leaves_the_others_on(self):
        messages = self.logged()
        names = ("forks", "connection", "plugins", "templates", "modules", "yaml", "facts", "sharing")
        parts = {name: mock.Mock() for name in names}
        modules = {f"{internals.__name__}.speed_{name}": part for name, part in {**parts, "imports": None}.items()}
        with mock.patch.dict(sys.modules, modules), mock.patch.object(speed, "Store"):
            speed.install("/nowhere")
        self.assertEqual([message.partition(" is off")[0] for message in messages], ["sharing the imports of module code"])
        parts["plugins"].install.assert_called_once()


class Sharing(unittest.TestCase):
    def test_forks_that_write_at_once_lose_nothing(self):
        store, forks = new_store(self), []
        for fork in range(4):
            forks.append(os.fork())
            if not forks[-1]:
                for number in range(100):
                    store.put(b"%d %d" % (fork, number), b"%d" % fork * number)
                os._exit(0)
        for pid in forks:
            os.waitpid(pid, 0)
        for fork in range(4):
            self.assertEqual([store.get(b"%d %d" % (fork, n)) for n in range(100)], [b"%d" % fork * n for n in range(100)])

    def test_a_record_that_was_cut_short_is_not_used(self):
        store = new_store(self)
        store.put(b"whole", b"value")
        store.put(b"cut", b"value")
        store.file.truncate(store.file.tell() - 1)
        store.put(b"later", b"value")
        self.assertEqual((store.get(b"whole"), store.get(b"cut")), (b"value", None))


class Imports(unittest.TestCase):
    def test_nested_imports_stay_nested(self):
        source = "import a\nx = 1\ntry:\n import b\nexcept E:\n from . import c\nclass D:\n def f():\n  import e as f"
        want = "import a\nif 0: import b\nif 0: from . import c\nif 0: import e as f"
        self.assertEqual(speed_imports.only_imports(ast.parse(source)), want)

    def test_code_of_which_ansible_reads_more_is_parsed_whole(self):
        for source, whole in [
            (b"import a\nMETADATA = 'schema_version: 1'", True),
            (b"from ansible.module_utils.embed import EmbedManager as E\nx = E.embed('a', 'b')", True),
            (b"from ansible.module_utils import basic, embed\nx = embed.EmbedManager.embed('a', 'b')", True),
            (b"import a\nANSIBLE_METADATA = {}", False),
        ]:
            self.assertEqual(speed_imports.needs_whole_tree(source), whole, source)


if speed.version() >= (2, 19):
    from ansible import template
    from ansible._internal._datatag._tags import Origin, TrustedAsTemplate
    from ansible._internal._templating._jinja_bits import AnsibleEnvironment
    from ansible.parsing.yaml.loader import AnsibleLoader
    from ansible.utils import plugin_docs
    from jinja2 import pass_context

    from terraform_ansible.internals import speed_facts, speed_templates, speed_yaml

    load_plugins()

    class Templates(unittest.TestCase):
        def setUp(self):
            restore(self, AnsibleEnvironment, "compile")
            self.store = new_store(self)
            speed_templates.install(self.store)

        def render(self, text, word="a", plugin=None, **options):
            templar = template.Templar(DataLoader(), {"word": word})
            if plugin:
                templar._engine.environment.filters["late"] = plugin
            return templar.template(template.trust_as_template(text), **options)

        def test_a_template_is_compiled_once(self):
            self.assertEqual(self.render("{{ word | upper }}"), "A")
            with mock.patch.object(AnsibleEnvironment, "_generate", side_effect=AssertionError):
                self.assertEqual(self.render("{{ word | upper }}", "b"), "B")

        def test_no_value_is_kept(self):
            self.assertEqual(len({self.render("{{ 1000000000000 | random }}") for _ in range(3)}), 3)

        def test_settings_are_part_of_the_key(self):
            for _ in range(2):
                self.assertEqual(self.render("{{ '\\n' }}", escape_backslashes=True), "\\n")
                self.assertEqual(self.render("{{ '\\n' }}", escape_backslashes=False), "\n")
                self.assertEqual(self.render("{% if 1 %}\nx{% endif %}"), "x")
                self.assertEqual(self.render("{% if 1 %}\nx{% endif %}", overrides={"trim_blocks": False}), "\nx")

        def test_a_filter_that_is_added_or_replaced_is_called_as_it_wants(self):
            text = "{% if word == 'a' %}{{ word | late }}{% else %}unused{% endif %}"
            self.assertEqual(self.render(text, "b"), "unused")
            self.assertEqual(self.render(text, plugin=lambda value: value + "1"), "a1")
            self.assertEqual(self.render(text, plugin=pass_context(lambda context, value: value + "2")), "a2")

    class Documentation(unittest.TestCase):
        def test_ansibles_own_is_parsed_once_and_keeps_its_tags(self):
            directory = self.enterContext(tempfile.TemporaryDirectory())
            self.enterContext(mock.patch.dict(run.MANIFEST, cache_dir=directory))
            restore(self, loader, "yaml")
            restore(self, plugin_docs, "yaml")
            speed_yaml.keep_documentation()
            for path, entries in [("/project/plugin.py", 0), (ssh.__file__, 1), (ssh.__file__, 1)]:
                text = Origin(path=path).tag(TrustedAsTemplate().tag("options:\n  default: '{{ a }}'"))
                default = loader.yaml.load(text, Loader=AnsibleLoader)["options"]["default"]
                self.assertEqual((default, Origin.get_tag(default).path), ("{{ a }}", path))
                self.assertTrue(TrustedAsTemplate.is_tagged_on(default))
                self.assertEqual(len(os.listdir(directory)), entries)

    class Facts(unittest.TestCase):
        def test_they_are_worked_out_again_after_any_change(self):
            remembered, function, facts = speed_facts.Remembered(), mock.Mock(side_effect=dict), {"a": [1]}
            for change, calls in [({}, 1), ({}, 1), ({"a": [1]}, 2), ({"b": 2}, 3), ({}, 3)]:
                facts.update(change)
                self.assertEqual((remembered.get(function, facts), function.call_count), (facts, calls))

    class Terminal(unittest.TestCase):
        def test_the_shortcut_agrees_with_ansible(self):
            def asked(text):
                connection = loader.connection_loader.get("ssh", mock.MagicMock(shell=None, executable="/bin/sh"))
                connection.set_options(var_options={"ansible_ssh_extra_args": text})
                return ssh.Connection._is_tty_requested(connection)

            texts = ["", "-t", "-tt", "-A -t", "'-t'", "-\\t", "-vt", "-oRequestTTY=yes", "-o 'requesttty force'"]
            texts += ['-o Request"TTY"=yes', "-o RequestTTY=no", "-oPort=22", "-o 'ProxyCommand=ssh -t x'", "-T"]
            stock = list(map(asked, texts))
            restore(self, ssh, "argparse")
            restore(self, ssh.Connection, "_is_tty_requested")
            speed_connection.parse_arguments_less()
            self.assertEqual(list(map(asked, texts)), stock)
            self.assertEqual(set(stock), {True, False})
