"""Every use of Ansible's private API, with a file for each subject and a reason for each use.

Apart from the package speed, which is off on a release that it does not know, no other code of ours touches a private
name of Ansible's. python/README.md lists every name that is replaced, and a test holds both.
"""

from __future__ import annotations

import contextlib
import functools
import os
import re
import types
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import ansible
from ansible.release import __version__

from ..run import MANIFEST, abort, emit

# Every path of Ansible's own files starts with this.
INSTALLATION = os.path.dirname(ansible.__file__) + os.sep


def release(version: str = __version__) -> tuple[int, ...]:
    """Return the first two numbers of a version, by default of the installed one."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def has_new_templating() -> bool:
    return release() >= release(MANIFEST["new_templating_version"])


def unsupported(what: str) -> NoReturn:
    """End the run, because something that its correctness rests on is not as we know it."""
    abort(unsupported_message(what))


def unsupported_message(what: str) -> str:
    return (
        f"this provider does not work with ansible-core {__version__}: {what}; "
        "upgrade the provider, or use an earlier ansible-core"
    )


def require(owner: Any, *names: str) -> None:
    """End the run unless the owner has each of these attributes."""
    for name in names:
        if not hasattr(owner, name):
            unsupported(f"{getattr(owner, '__name__', type(owner).__name__)} has no {name}")


@contextlib.contextmanager
def optional(what: str) -> Iterator[None]:
    """Set up something that only makes runs faster. If it raises, the run goes on without it, and the log says so."""
    try:
        yield
    except Exception as error:
        emit("LogLine", line=f"{what} is off with ansible-core {__version__}: {error}")


def around(owner: Any, name: str, required: bool = True) -> Callable[[Callable[..., Any]], None]:
    """Replace owner.name with the decorated function, which gets the original as its first argument.

    If there is no such name, the run ends. With required=False, AttributeError is raised instead, for `optional`.
    """
    if required:
        require(owner, name)

    def install(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def replacement(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, replacement)

    return install


def module_with(module: types.ModuleType, **replacements: Any) -> Any:
    """Return a copy of a module with some names replaced, for one file of Ansible's and no other."""
    return types.SimpleNamespace(**{**vars(module), **replacements})
