"""Reads an entry of output_files. The content goes straight to the provider, so no result or callback holds it."""

from __future__ import annotations

import base64
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from terraform_ansible import secret_values
from terraform_ansible.run import MANIFEST


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        file = MANIFEST["output_files"][int(self._task.args["number"])]
        if task_vars["inventory_hostname"] != file["host"]:  # The pattern also matches a group of that name.
            return {"skipped": True}
        try:
            fields = {"content": self._read(file["path"], file["max_bytes"], task_vars)}
        except AnsibleError as error:  # no_log would hide the cause of a task that fails.
            fields = {"problem": str(error) or type(error).__name__}
        secret_values.send("OutputFile", name=file["name"], **fields)
        return {"changed": False}

    def _read(self, path: str, max_bytes: int, task_vars: dict[str, Any]) -> str:
        path = self._remote_expand_user(path)
        stat = self._stat(path, task_vars)
        if not stat["exists"]:
            raise AnsibleError("it does not exist")
        if not stat.get("isreg"):
            raise AnsibleError("it is not a regular file")
        too_large = AnsibleError(f"it is over the limit of {max_bytes >> 20} MB; fetch it to a file instead")
        if stat["size"] > max_bytes:
            raise too_large
        result = self._execute_module("ansible.legacy.slurp", {"src": path}, task_vars=task_vars)
        if "content" not in result:
            raise AnsibleError(f"{result.get('msg', 'it cannot be read')}; if only root may read it, set become = true")
        content = base64.b64decode(result["content"])
        if len(content) > max_bytes:
            raise too_large
        text = content.decode(errors="replace")
        if text.encode() != content or "\0" in text:
            raise AnsibleError("it is binary, or not UTF-8; have the playbook write it in Base64")
        return text

    def _stat(self, path: str, task_vars: dict[str, Any]) -> Any:
        """Unlike Ansible's own helper, this gives the standard output too, which is where a terminal puts the cause."""
        args = {"path": path, "follow": True, "get_checksum": False, "get_mime": False, "get_attributes": False}
        result = self._execute_module("ansible.legacy.stat", args, task_vars=task_vars)
        if "stat" not in result:
            said = (result.get(key, "").strip() for key in ("msg", "module_stdout", "module_stderr"))
            raise AnsibleError("\n".join(filter(None, said)))
        return result["stat"]
