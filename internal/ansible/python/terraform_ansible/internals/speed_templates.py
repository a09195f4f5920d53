"""Compiles each Jinja template once for all forks. Ansible compiles it again for every host, task and loop item.

It needs ansible-core 2.19. Earlier ones run filters such as `random` while they compile.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable
from typing import Any

from ansible._internal._templating import _jinja_bits
from jinja2 import nodes

from . import around
from .speed_store import Store


def install(store: Store) -> None:
    # Besides the source, these are all that the code depends on, with the filters and tests that it uses.
    settings = _jinja_bits._TEMPLATE_OVERRIDE_FIELD_NAMES
    current_context = _jinja_bits._TemplateCompileContext.current

    @around(_jinja_bits.AnsibleEnvironment, "compile", required=False)
    def _compile_once(compile: Callable[..., Any], environment: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        # A user's extension may do anything as it compiles. An expression arrives as a tree.
        if args or kwargs or environment.extensions or environment.optimized:
            return compile(environment, source, *args, **kwargs)
        context = current_context(optional=True)
        values = [getattr(environment, name) for name in settings]
        key = ascii(("template", values, context and context.escape_backslashes, source)).encode()
        if stored := store.get(key):
            code, plugins = marshal.loads(stored)
            if all(_calling_style(environment, kind, name) == style for kind, name, style in plugins):
                return code
        code = compile(environment, source)
        if not stored:
            store.put(key, marshal.dumps((code, _plugins(environment, source))))
        return code


def _plugins(environment: Any, source: Any) -> list[tuple[str, str, str]]:
    tree = environment.parse(source) if isinstance(source, str) else source
    used = {
        ("filters" if isinstance(node, nodes.Filter) else "tests", str(node.name))
        for node in tree.find_all((nodes.Filter, nodes.Test))
    }
    return [(kind, name, _calling_style(environment, kind, name)) for kind, name in used]


def _calling_style(environment: Any, kind: str, name: str) -> str:
    """What the code has to pass to a filter or test. A role that is included later can add or replace one."""
    plugin = getattr(environment, kind).get(name)
    return "missing" if plugin is None else str(getattr(plugin, "jinja_pass_arg", None))
