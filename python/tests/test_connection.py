import os
import pathlib
import tempfile
import types
import unittest
from unittest import mock

import support
from ansible.inventory.data import InventoryData
from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.playbook.play_context import PlayContext
from ansible.plugins import loader

from terraform_ansible import access, connection, declared, inventory_dir, other_connections
from terraform_ansible.internals import connections


def plugin(name, **options):
    """Return a stand-in for a connection plugin."""
    return types.SimpleNamespace(
        ansible_name=name, transport=name, option_definitions=options, get_option=options.__getitem__
    )


class Target(unittest.TestCase):
    def test_the_connection_is_for_the_delegate_or_else_the_tasks_host(self):
        for keywords, variables, want in [
            ({"delegate_to": None}, {"inventory_hostname": "web"}, "web"),
            ({"delegate_to": None}, {}, "forked"),
            ({"delegate_to": "db"}, {"inventory_hostname": "web"}, "db"),
            ({"delegate_to": "db", "action": "ansible.builtin.meta"}, {"inventory_hostname": "web"}, "web"),
            ({"renamed": "db"}, {"inventory_hostname": "web"}, ""),
        ]:
            self.assertEqual(connection.target_name(keywords, variables, "forked"), want)

    def test_tasks_that_wait_by_themselves_get_one_try(self):
        for action, connected_before, want in [
            ("wait_for_connection", False, "once"),
            ("reboot", False, "timeout"),
            ("reboot", True, "once"),
            ("win_reboot", True, "once"),
            ("command", True, "timeout"),
        ]:
            self.assertEqual(connection.how_to_wait(action, connected_before), want)

    def test_a_stock_method_that_leaves_our_options_out_ends_the_run(self):
        ours = mock.Mock(_commands_built=0)
        with mock.patch.object(access, "ask") as ask:
            connection.Connection._checked(ours, lambda: ours._ask.assert_called_once())
        self.assertEqual(ask.call_args.args[0], "abort")

    def test_arguments_keep_their_bytes(self):
        self.assertEqual(connections._plain(b"caf\xe9").encode("utf-8", "surrogateescape"), b"caf\xe9")


class Fields(unittest.TestCase):
    def resolve(self, loaded, option, fields, variables, keywords=None):
        with mock.patch.dict(declared.host_fields, {"web": fields}):
            preferred = declared.prefer_fields("web", loaded, keywords or {}, variables)
        loaded.set_options(task_keys=keywords, var_options=preferred)
        return loaded.get_option(option)

    def test_a_field_takes_precedence_over_every_spelling_that_the_plugin_has(self):
        ssh = loader.connection_loader.get("ssh", PlayContext(), None)
        for loaded, option, name in [
            (ssh, "host", "ansible_host"),
            (ssh, "remote_user", "ansible_user"),
            (ssh, "password", "ansible_password"),
            (loader.become_loader.get("sudo"), "become_pass", "ansible_become_password"),
            (loader.become_loader.get("su"), "become_pass", "ansible_become_password"),
        ]:
            others = dict.fromkeys(declared.spellings(loaded, option), "group")
            self.assertGreater(len(others), 1)
            self.assertEqual(self.resolve(loaded, option, {name: "field"}, {**others, name: "field"}), "field")

    def test_a_task_can_override_the_variable_itself(self):
        sudo, fields = loader.become_loader.get("sudo"), {"ansible_become_password": "field"}
        self.assertEqual(self.resolve(sudo, "become_pass", fields, {"ansible_become_password": "task"}), "task")

    def test_a_plugin_may_know_only_another_spelling(self):
        doas = plugin("doas", become_pass={"vars": [{"name": "ansible_become_pass"}, {"name": "ansible_doas_pass"}]})
        with mock.patch.dict(declared.host_fields, {"web": {"ansible_become_password": "field"}}):
            got = declared.prefer_fields("web", doas, {"become_pass": "field"}, {"ansible_doas_pass": "group"})
        self.assertEqual(got, {"ansible_doas_pass": "field"})


class Precedence(unittest.TestCase):
    def merged(self, files, entities):
        def from_files(_loader, _path, entities, _stage):
            return {name: value for entity in entities for name, value in files.get(entity.name, {}).items()}

        with mock.patch.object(declared.variables, "vars_beside_inventories", return_value={}):
            return declared._add_declared_vars(from_files, None, "", entities, "task")

    def test_terraform_takes_precedence_over_files_but_not_over_a_childs(self):
        parent, child = Group("parent"), Group("child")
        parent.add_child_group(child)
        files = {"parent": {"a": "file", "b": "file", "c": "file"}, "child": {"b": "child"}}
        with mock.patch.dict(declared.group_vars, {"parent": {"a": "terraform", "b": "terraform"}}):
            self.assertEqual(self.merged(files, [parent, child]), {"a": "terraform", "b": "child", "c": "file"})

    def test_a_host_whose_variables_we_never_saw_ends_the_run(self):
        sent = support.events(self)
        with mock.patch.dict(declared.host_vars, {"seen": ["a"], "unseen": ["a"]}):
            self.merged({}, [Host("seen")])
            declared.check_precedence("seen")
            declared.check_precedence("undeclared")
            with self.assertRaises(SystemExit):
                declared.check_precedence("unseen")
        self.assertIn("would lose", sent[0]["message"])


class OtherPlugins(unittest.TestCase):
    def test_which_plugins_open_ssh(self):
        for name in ("mitogen_ssh", "ansible.builtin.paramiko_ssh", "ansible.netcommon.libssh"):
            self.assertTrue(other_connections.opens_ssh(plugin(name)), name)
        self.assertTrue(other_connections.opens_ssh(plugin("ansible.netcommon.netconf", host_key_checking=True)))
        for name in ("local", "mitogen_local", "winrm", "community.docker.docker", "sshtools.things.serial"):
            self.assertFalse(other_connections.opens_ssh(plugin(name)), name)

    def test_each_ssh_host_on_mitogens_way_is_checked(self):
        hostvars = {
            "app": {"mitogen_via": "box"},
            "box": {"ansible_connection": "docker", "mitogen_via": "sudo:root@edge"},
            "edge": {"ansible_host": "10.0.0.1", "ansible_paramiko_proxy_command": "nc", "mitogen_via": "app"},
        }
        with mock.patch.object(access, "ask") as ask:
            other_connections.refuse_unchecked_via("app", hostvars)
        ask.assert_called_once_with("other_ssh", {
            "host": "edge", "address": "10.0.0.1", "port": 0, "plugin": "mitogen_ssh",
            "own_arguments": "ProxyCommand=nc",
        })  # fmt: skip

    def test_where_a_windows_host_is_waited_for(self):
        proxy = {"https_proxy": "http://proxy.invalid"}
        for options, extras, environment, want in [
            ({"port": 5986, "scheme": None}, {}, {}, 5986),
            ({"port": None, "protocol": "http"}, {}, {}, 5985),
            ({"port": None, "protocol": None}, {}, {}, 5986),
            ({"port": 5986}, {}, proxy, None),
            ({"port": 5985}, {}, proxy, 5985),
            ({"port": 5986}, {}, {**proxy, "no_proxy": "win"}, 5986),
            ({"port": 5986, "ignore_proxy": True}, {}, proxy, 5986),
            ({"port": 5986, "proxy": "http://proxy.invalid"}, {}, {}, None),
            ({"port": 5986}, {"ansible_winrm_proxy": "http://proxy.invalid"}, {}, None),
        ]:
            with mock.patch.dict(os.environ, environment, clear=True):
                got = other_connections.windows_endpoint(
                    plugin("winrm", remote_addr="win", **options), {"_extras": extras}
                )
            self.assertEqual(got, want and ("win", want), (options, extras, environment))


class InventoryDir(unittest.TestCase):
    def test_it_is_that_of_the_first_file_that_lists_the_host_or_else_terraforms(self):
        support.manifest(self, run_dir="/workspace", inventory_dir="/project")
        inventory = InventoryData()

        def read(source, *hosts):
            inventory.current_source = source
            for host in hosts:
                inventory.add_host(host)

        read("/workspace/declared.json", "declared", "listed")
        inventory_dir.keep_out_of_workspace(inventory)
        read("/workspace/1-text", "text", "listed")
        read(__file__, "listed", "file")
        read(os.__file__, "listed")
        read("/workspace/declared.json", "declared", "listed")
        inventory_dir.keep_out_of_workspace(inventory)
        here = os.path.dirname(os.path.abspath(__file__))
        self.assertEqual(
            {name: host.vars["inventory_dir"] for name, host in inventory.hosts.items()},
            {"declared": "/project", "text": "/project", "listed": here, "file": here},
        )

    def test_only_a_password_under_credentials_is_kept_from_the_inventory(self):
        with tempfile.TemporaryDirectory() as root:
            source = pathlib.Path(root, "credentials", "inventory")
            for name, content, want in [
                ("credentials/db", "oH,FI:x-k8\n", True),
                ("prod/credentials/web/db", "oHFI salt=ab ident=2b\n", True),
                ("credentials/hosts", "[vault]\nvault-1\n", False),
                ("hosts", "web-1\n", False),
                ("../credentials/hosts", "web-1\n", False),
            ]:
                (source / name).parent.mkdir(parents=True, exist_ok=True)
                (source / name).write_text(content)
                self.assertEqual(inventory_dir.is_saved_password(str(source / name), [str(source)]), want, name)
