"""Keeps Ansible within the limit on open files. When it runs out of them, it can drop tasks without a word."""

from __future__ import annotations

import contextlib
import resource

# A fork costs the main process about four descriptors, which it may hold until the end of the next task.
_PER_FORK = 8
# For Python, the plugins and the fact cache.
_RESERVED = 64
# A limit far beyond what is needed would slow down the programs that close every possible descriptor.
_GENEROUS = 4096


def fit_forks(forks: int) -> int:
    """Lower a number of forks to what the hard limit allows."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return forks if hard == resource.RLIM_INFINITY else max(1, min(forks, (hard - _RESERVED) // _PER_FORK))


def allow_forks(forks: int) -> None:
    """Raise the soft limit for a number of forks, as far as the hard limit allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS refuses a soft limit over its own maximum, whatever the hard limit says, so the smaller one is set first.
    for wanted in (_GENEROUS, _RESERVED + _PER_FORK * forks):
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft != resource.RLIM_INFINITY and allowed > soft:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
                soft = allowed
