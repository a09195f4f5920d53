import random
import shlex
import unittest

import support

from terraform_ansible.transport import commands
from terraform_ansible.transport.worker.wire import Declined

TEMP = "/home/me/.ansible/tmp/ansible-tmp-1700000000.25-41-987/"
SCRIPT = TEMP + "AnsiballZ_ping.py"
MARK = "BECOME-SUCCESS-abc"
# What follows each command: before ansible-core 2.21, and from it.
ENDINGS = (" && sleep 0", "")


def wrap(script, ending=""):
    return "/bin/sh -c " + shlex.quote(script + ending)


def sudo(flags, script):
    return f"{flags} /bin/sh -c " + shlex.quote(f"echo {MARK} ; {script}")


def start(script, path=SCRIPT, ending=""):
    return commands.server_start(commands.unwrap(wrap(script, ending)), path, MARK)


class Unwrap(unittest.TestCase):
    def test_gives_back_any_script_of_every_version(self):
        chance = random.Random(support.SEED)
        for _ in range(300):
            script = "".join(chance.choices("a/ '\"\\$;&\né", k=chance.randint(1, 12)))
            for ending in ENDINGS:
                self.assertEqual(commands.unwrap(wrap(script, ending)), ("/bin/sh", script))

    def test_refuses_what_ansible_would_not_have_written(self):
        for command in ("echo raw", "/bin/sh -c 'a' 'b'", "/bin/sh -c a b", "/bin/sh -c 'a'; b", "/bin/fish -c 'a b'"):
            self.assertIsNone(commands.unwrap(command), command)


class ServerStart(unittest.TestCase):
    def test_reads_every_version_with_and_without_pipelining(self):
        for ending in ENDINGS:
            want = commands.Start([], False, "/bin/sh", "/usr/bin/python3", "/usr/bin/python3")
            self.assertEqual(start(f"/usr/bin/python3 {SCRIPT}", ending=ending), want)
            self.assertEqual(start("/usr/bin/python3", None, ending), want)

    def test_keeps_the_environment_as_it_was_quoted(self):
        python = "A=" + shlex.quote("it's $(odd)\n") + " B='' /usr/bin/env python3"
        found = start(sudo("sudo -n", f"{python} {SCRIPT}"))
        self.assertEqual((found.command, found.interpreter), (python, "python3"))

    def test_reads_plain_sudo(self):
        for flags, become, asks in [
            ("sudo -H -S -n  -u root", "sudo -H -S -n -u root", False),
            ('sudo -H -S -p "[sudo via ansible, key=abc] password:" -u a.b', "sudo -H -S -u a.b", True),
            ("/usr/bin/sudo --preserve-env=A,B -E", "/usr/bin/sudo --preserve-env=A,B -E", False),
        ]:
            self.assertEqual(start(sudo(flags, f"python3 {SCRIPT}"))[:2], (become.split(), asks))

    def test_declines_anything_more(self):
        for script in [
            *(
                sudo(flags, f"python3 {SCRIPT}")
                for flags in ("sudo -i", "sudo -s", "sudo -u '#0'", "doas", "su root -c")
            ),
            f"python3 -u {SCRIPT}",
            f"python3 {SCRIPT} more",
            f"cd /srv && python3 {SCRIPT}",
            f"A=$(id) python3 {SCRIPT}",
            f"python3 {TEMP}async_wrapper.py j1 60 {SCRIPT}",
        ]:
            with self.subTest(script), self.assertRaises(Declined):
                start(script)


class TemporaryDirectory(unittest.TestCase):
    def test_making(self):
        make = f'( umask 77 && mkdir -p "` echo /tmp `"&& mkdir "` echo {TEMP} `" )'
        self.assertEqual(commands.temp_name(make), "ansible-tmp-1700000000.25-41-987")
        self.assertIsNone(commands.temp_name(f"ls {TEMP}"))

    def test_removing(self):
        self.assertEqual(commands.removed_temp(f"rm -f -r {TEMP} > /dev/null 2>&1"), TEMP)
        for paths in ("/home/me/", f"{TEMP} /etc/", f"{TEMP}../"):
            self.assertIsNone(commands.removed_temp(f"rm -f -r {paths} > /dev/null 2>&1"), paths)

    def test_changing_the_mode(self):
        self.assertEqual(commands.chmod_in_temp(f"chmod u+x {TEMP} {SCRIPT}"), ("u+x", 0o100, [TEMP, SCRIPT]))
        for script in (f"chmod a+r {SCRIPT}", f"chmod u+x {SCRIPT} /etc/passwd", f"chmod u+x {TEMP}../a", "chmod u+x"):
            self.assertIsNone(commands.chmod_in_temp(script), script)
