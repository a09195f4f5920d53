#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.lab.demo.plugins.module_utils.words import shout

if __name__ == "__main__":
    module = AnsibleModule({"word": {}})
    module.warn("shouting")
    module.exit_json(word=shout(module.params["word"]))
