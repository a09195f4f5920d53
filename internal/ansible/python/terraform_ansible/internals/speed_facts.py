"""Copies and cleans a host's facts when they change. The main process does it twice for each task on each host.

It needs ansible-core 2.19. In earlier ones a template can change the copy in place.
"""

from __future__ import annotations

import operator
import os
from collections.abc import Callable
from typing import Any

from ansible import constants
from ansible.vars import manager

from . import around

Facts = dict[str, Any]


def install() -> None:
    # Only this cache gives the same dictionary for a host each time. New facts replace its values.
    if constants.CACHE_PLUGIN.rpartition(".")[2] != "memory":
        return
    cleaned, namespaced = Remembered(), Remembered()

    @around(manager, "clean_facts", required=False)
    def _clean(clean: Callable[[Facts], Facts], facts: Facts) -> Facts:
        return dict(cleaned.get(clean, facts))

    @around(manager, "namespace_facts", required=False)
    def _namespace(namespace: Callable[[Facts], Facts], facts: Facts) -> Facts:
        return {name: dict(inner) for name, inner in namespaced.get(namespace, facts).items()}


class Remembered:
    """The last result of a function for each host's facts. A fork's plugins may change theirs, so it gets new ones."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.results: dict[int, tuple[Facts, Facts]] = {}

    def get(self, function: Callable[[Facts], Facts], facts: Facts) -> Facts:
        if not facts or os.getpid() != self.process:
            return function(facts)
        known, result = self.results.get(id(facts), ({}, {}))
        if list(known) != list(facts) or not all(map(operator.is_, known.values(), facts.values())):
            result = function(facts)
            self.results[id(facts)] = (dict(facts), result)
        return result
