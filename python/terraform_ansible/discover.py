"""Discovers the files of a playbook without running it, for hosts that are adopted as already configured.

Loading a playbook reads its static roles and imports. What a task would read is found by taking each string
in the YAML as the possible name of a role or a file. That errs toward too many files, until the first run.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator

import yaml
from ansible import constants, context

from . import observer, reads
from .internals import files, settings
from .run import MANIFEST

_SUBDIRECTORIES = ("", "files", "templates", "tasks", "vars")
_TEMPLATE = re.compile(r"\{\{.*?\}\}")
_PLAYBOOK_DIR = re.compile(r"\{\{\s*playbook_dir\s*\}\}/")
_WORD = re.compile(r"[^\s'\"=(),]+")


def install() -> None:
    loaded = [MANIFEST["inline_playbook"]]
    files.on_yaml_file(loaded.append)

    def note_files(playbook_dir: str) -> None:
        with observer.quiet():
            uses = [*_variable_directories(playbook_dir), *guess(playbook_dir, loaded, reads.roles)]
        for use, path in uses:
            observer.note(use, path, content=True)

    settings.after_playbook_loads(note_files)


def _variable_directories(playbook_dir: str) -> Iterator[tuple[str, str]]:
    sources = [source for source in context.CLIARGS["inventory"] if os.path.exists(source)]
    for directory in (
        playbook_dir,
        *(source if os.path.isdir(source) else os.path.dirname(source) for source in sources),
    ):
        yield "tree", os.path.join(directory, "group_vars")
        yield "tree", os.path.join(directory, "host_vars")


def guess(playbook_dir: str, yaml_files: list[str], roles: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the use and the path of all that the files and roles name, and that those name in turn."""
    queue = [*yaml_files, *(path for role in roles for path in _task_files(role))]
    seen: set[str] = set()
    while queue:
        path = queue.pop()
        if path in seen or not path.endswith((".yml", ".yaml")):
            continue
        seen.add(path)
        for name in _names(path):
            for use, found in _meanings(name, playbook_dir, os.path.dirname(path)):
                yield use, found
                queue += _task_files(found) if use == "role" else [found]


def _meanings(name: str, playbook_dir: str, own_dir: str) -> Iterator[tuple[str, str]]:
    for roles in (os.path.join(playbook_dir, "roles"), *constants.DEFAULT_ROLES_PATH):
        if os.path.isdir(os.path.join(roles, name)):
            yield "role", os.path.join(roles, name)
    for base in {playbook_dir, own_dir}:
        for subdirectory in _SUBDIRECTORIES:
            for path in glob.glob(os.path.join(glob.escape(base), subdirectory, name)):
                yield "tree" if os.path.isdir(path) else "read", path


def _task_files(role: str) -> list[str]:
    return [
        os.path.join(directory, name)
        for part in ("tasks", "handlers", "meta")
        for directory, _, names in os.walk(os.path.join(role, part))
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
