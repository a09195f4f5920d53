#!/usr/bin/python
"""Returns the value of a Python expression in the module's own process, or the kind of its error."""

import importlib

from ansible.module_utils.basic import AnsibleModule


def main() -> None:
    module = AnsibleModule({"expression": {}})
    names = {name: importlib.import_module(name) for name in ("hashlib", "os", "resource", "time")}
    try:
        value = str(eval(module.params["expression"], names))
    except Exception as error:
        value = type(error).__name__
    module.exit_json(value=value)


if __name__ == "__main__":
    main()
