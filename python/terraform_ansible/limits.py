"""Raises the limit on open files. When Ansible runs out of them, it can drop tasks without a word."""

from __future__ import annotations

import contextlib
import resource

# A limit far beyond what is needed would slow down the programs that close every possible descriptor.
_GENEROUS = 4096
_GENEROUS_PER_FORK = 16


def allow_forks(forks: int) -> None:
    """Raise the soft limit for a number of forks, as far as the hard limit allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS refuses a soft limit over its own maximum, whatever the hard limit says, so the smaller one is set first.
    for wanted in (_GENEROUS, _GENEROUS_PER_FORK * forks):
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft != resource.RLIM_INFINITY and allowed > soft:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
                soft = allowed
