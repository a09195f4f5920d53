"""Spares Ansible from parsing all of its shared module code again for every kind of module in a run.

To build a module's zip, Ansible parses some sixty files just to list their imports, while every other host waits.
Here each file is cut down to its imports once, and the forks share the result.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from ansible.executor import module_common

from .speed_store import Store

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def install(store: Store) -> None:
    def compile_imports(source: Any, filename: Any, mode: str, flags: int = 0, *args: Any, **kwargs: Any) -> Any:
        if flags != ast.PyCF_ONLY_AST or not isinstance(source, bytes) or needs_whole_tree(source):
            return compile(source, filename, mode, flags, *args, **kwargs)
        outline = store.get(source)
        if outline is None:
            outline = only_imports(compile(source, filename, mode, flags, dont_inherit=True)).encode()
            store.put(source, outline)
        return ast.parse(outline)

    # The name hides the built-in function from that one module.
    vars(module_common)["compile"] = compile_imports


def needs_whole_tree(source: bytes) -> bool:
    """Ansible also looks in the tree for METADATA (from 2.19), and for calls of EmbedManager (from 2.21)."""
    return b"\nMETADATA" in source or b"EmbedManager" in source


def only_imports(tree: ast.Module) -> str:
    """Nested imports stay nested, which is how Ansible tells that they are optional."""
    lines = []
    for statement in tree.body:
        for node in _imports(statement):
            lines.append(("" if node is statement else "if 0: ") + ast.unparse(node))
    return "\n".join(lines)


def _imports(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        yield node
    for block in _BLOCKS:
        for child in getattr(node, block, ()):
            yield from _imports(child)
