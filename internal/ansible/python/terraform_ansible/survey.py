"""Finds the files of a playbook without running it, for hosts that were adopted as already configured.

Loading a playbook reads its static roles and imports. What a task would read is found by taking each string
in the YAML as the possible name of a role or a file. That errs toward too many files, until the first run.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator

import yaml
from ansible import constants

from . import reads

_FOLDERS = ("", "files", "templates", "tasks", "vars")
_TEMPLATE = re.compile(r"\{\{.*?\}\}")
_PLAYBOOK_DIR = re.compile(r"\{\{\s*playbook_dir\s*\}\}/")
_WORD = re.compile(r"[^\s'\"=(),]+")


def follow(folder: str, inline_playbook: str) -> None:
    queue = [*filter(None, [inline_playbook]), *reads.noted("read")]
    for role in reads.noted("role"):
        queue += _yaml_files(role)
    seen: set[str] = set()
    while queue:
        path = queue.pop()
        if path in seen or not path.endswith((".yml", ".yaml")):
            continue
        seen.add(path)
        for name in _names(path):
            queue += _note(name, folder, os.path.dirname(path))


def _note(name: str, playbook_folder: str, own_folder: str) -> list[str]:
    """Note whatever the name could stand for, and return the files among it to look into."""
    found = []
    for roles in (os.path.join(playbook_folder, "roles"), *constants.DEFAULT_ROLES_PATH):
        if os.path.isdir(role := os.path.join(roles, name)):
            reads.note("role", role)
            found += _yaml_files(role)
    for base in {playbook_folder, own_folder}:
        for subfolder in _FOLDERS:
            for path in glob.glob(os.path.join(glob.escape(base), subfolder, name)):
                reads.note("tree" if os.path.isdir(path) else "read", path)
                found.append(path)
    return found


def _yaml_files(role: str) -> list[str]:
    return [
        os.path.join(folder, name)
        for part in ("tasks", "handlers", "meta")
        for folder, _, names in os.walk(os.path.join(role, part))
        for name in names
    ]


def _names(path: str) -> Iterator[str]:
    try:
        with open(path, "rb") as file:
            texts = [token.value for token in yaml.scan(file) if isinstance(token, yaml.ScalarToken)]
    except (OSError, yaml.YAMLError):
        return
    for text in set(texts):
        pattern = _TEMPLATE.sub("*", _PLAYBOOK_DIR.sub("", text))
        for name in {pattern, *_WORD.findall(pattern), *_WORD.findall(text)}:
            if name.strip("*./") and not name.startswith("/") and len(name) < 256 and "\0" not in name:
                yield name
