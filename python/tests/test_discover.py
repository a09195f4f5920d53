import os
import tempfile
import unittest

from terraform_ansible import discover


class Discover(unittest.TestCase):
    def test_each_string_may_name_a_file_or_a_role_and_so_on_from_those(self):
        files = {
            "site.yml": "- tasks: [{include_role: {name: web}}, {include_tasks: 'tasks/{{ os }}.yml'}, "
            "copy: src=site/ dest=/x]",
            "tasks/debian.yml": "- debug: {msg: \"{{ lookup('file', 'motd') }}\"}",
            "roles/web/tasks/main.yml": "- template: {src: '{{ playbook_dir }}/web.j2'}",
            "roles/unused/tasks/main.yml": "- script: unused.sh",
            **dict.fromkeys(("files/motd", "files/site/a", "web.j2", "unused.sh", "README.md"), ""),
        }
        with tempfile.TemporaryDirectory() as project:
            for name, content in files.items():
                os.makedirs(os.path.dirname(f"{project}/{name}"), exist_ok=True)
                with open(f"{project}/{name}", "w") as file:
                    file.write(content)
            found = {
                (use, os.path.relpath(path, project))
                for use, path in discover.guess(project, [f"{project}/site.yml"], set())
            }
        wanted = {
            ("role", "roles/web"),
            ("read", "tasks/debian.yml"),
            ("read", "files/motd"),
            ("tree", "files/site"),
            ("read", "web.j2"),
        }
        self.assertLessEqual(wanted, found)
        self.assertEqual([path for _, path in found if "unused" in path or "README" in path], [])
