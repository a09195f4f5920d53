"""A filter that keeps state in its process."""

import itertools

_calls = itertools.count(1)


class FilterModule:
    def filters(self):
        return {"count_calls": lambda _: next(_calls), "rekey_on_member": lambda _: next(_calls)}
