#!/usr/bin/python
"""A Python module that Ansible sends without its usual wrapper."""

import json

ARGUMENTS = json.loads("""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>""")
print(json.dumps({"word": ARGUMENTS["word"]}))
