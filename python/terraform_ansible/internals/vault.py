"""Sees all that Ansible decrypts, in whichever process: files, inline strings and the unvault filter. No plugin can."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.parsing.vault import VaultLib

from . import around


def install(take: Callable[[bytes], None]) -> None:
    @around(VaultLib, "decrypt_and_get_vault_id")
    def _decrypt(decrypt: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = decrypt(*args, **kwargs)
        take(result[0])
        return result
