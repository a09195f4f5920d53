"""The hosts and variables from Terraform, which the inventory plugin loads for the other plugins."""

from __future__ import annotations

from typing import Any

# Per host, the names of the variables that Terraform sets.
host_vars: dict[str, list[str]] = {}
# Per host, the variables that stand for its fields: ansible_host, ansible_user and so on.
host_fields: dict[str, dict[str, Any]] = {}
group_vars: dict[str, dict[str, Any]] = {}
