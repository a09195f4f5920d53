"""A lookup that keeps state in its process."""

import os

from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **kwargs):
        os.environ["CALLS"] = os.environ.get("CALLS", "") + variables["inventory_hostname"]
        return [os.environ["CALLS"]]
