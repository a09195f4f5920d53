"""Gives the parsers generated and damaged input. TEST_SEED chooses it, and TEST_ROUNDS says how much."""

import os
import random
import shlex
import struct
import subprocess
import tempfile
import unittest
import warnings

import support
import test_commands
import test_payload

from terraform_ansible import observer, secret_values
from terraform_ansible.transport import payload
from terraform_ansible.transport.worker import wire

ROUNDS = int(os.environ.get("TEST_ROUNDS") or 1500)
PIECES = [*" \n\t'\"\\$;&|`(){}[]=,:-#!*é\0", "a", "1", "''", '"""', "&x ", "*x", "? ", "- ", "!!", "<<: ", "---"]


def damaged(originals):
    """Yield the texts with a few pieces cut, repeated or put in."""
    chance = random.Random(support.SEED)
    for _ in range(ROUNDS):
        text = chance.choice(originals)
        for _ in range(chance.randint(1, 3)):
            start = chance.randint(0, len(text))
            end = start + chance.choice([0, 0, 1, 2, 10])
            text = text[:start] + chance.choice(["", text[start:end] * 2, *PIECES]) + text[end:]
        yield text


class Generated(unittest.TestCase):
    def test_a_command_that_is_taken_only_starts_python(self):
        python = f"A={shlex.quote('it is $(x)')} /usr/bin/python3 {test_commands.SCRIPT}"
        for script in damaged([python, test_commands.sudo("sudo -H -S -n -u root", python)]):
            try:
                found = test_commands.start(script)
            except wire.Declined:
                continue
            lexer = shlex.shlex(found.command, posix=True, punctuation_chars=True)
            lexer.whitespace_split, lexer.commenters = True, ""
            *assignments, program = [word for word in lexer if word != "/usr/bin/env"]
            self.assertTrue(all("=" in word for word in assignments) and program == found.interpreter, script)
            self.assertRegex(" ".join(found.become), r"\A[\w@./=, -]*\Z", script)

    def test_a_damaged_script_is_read_or_falls_back(self):
        warnings.simplefilter("ignore", SyntaxWarning)  # Of the damaged escapes.
        scripts = [test_payload.call(), test_payload.call("extensions=e, secrets=s", secrets=frozenset("ab"))]
        for script in damaged([text.decode() for text in (*scripts, test_payload.template("'"))]):
            if found := payload.parse(script.encode()):
                self.assertEqual([type(part) for part in found], [str, bytes, bytes, dict], script)

    def test_whatever_a_vault_holds_gives_secrets_and_no_error(self):
        for text in damaged(["password: Hunter-22\nusers:\n  - {name: ann, key: &x 'a b'}\n  - *x\n", "Hunter-22"]):
            found = secret_values.secrets_in(text)
            self.assertTrue(all(isinstance(part, str) for pair in found for part in pair), text)
            if "\n" not in text.strip():
                self.assertIn(("", text), found)

    def test_the_words_of_a_command_are_those_that_the_shell_sees(self):
        chance = random.Random(support.SEED)
        for _ in range(ROUNDS // 50):
            words = ["a" + "".join(chance.choices(PIECES, k=3)).replace("\0", "") for _ in range(3)]
            line = shlex.join(words)
            printed = subprocess.run(["sh", "-c", "printf '%s\\0' " + line], capture_output=True, check=True).stdout
            self.assertEqual(observer._shell_words(line), printed.decode().split("\0")[:-1])

    def test_a_damaged_frame_is_read_or_ends_the_connection(self):
        for text in damaged(['{"status": 0, "stdout": 1}', "[]", "1"]):
            with tempfile.TemporaryFile() as file:
                file.write(struct.pack("!IQ", len(text.encode()), 0) + text.encode())
                file.seek(0)
                try:
                    self.assertIsInstance(wire.Wire(file.fileno(), -1).header(), dict, text)
                except EOFError as error:
                    self.assertIn("garbled", str(error))
