"""From ansible-core 2.22, Ansible has a registry of secrets, and masks them in a result before a callback sees it.

It masks keys too, and every word of a vault. We decide on the result as it was, and so must know all of those secrets.
Adding to the registry is public; reading it is not.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Iterable
from typing import Any

from . import require

IS_ON = importlib.util.find_spec("ansible.module_utils.secrets") is not None

_RAW_RESULT = "_CallbackTaskResult__utr"


def unmasked(result: Any) -> dict[str, Any]:
    """Return a result's data before it is masked. What no_log hides stays hidden."""
    require(result, _RAW_RESULT)
    raw = getattr(result, _RAW_RESULT)
    data: dict[str, Any] = raw.as_result_dict(
        for_callback=True, censor_callback_result=result.task.no_log or raw.no_log
    )
    return data


class Registry:
    """The main process's registry, to which the forks send what they register."""

    def __init__(self) -> None:
        from ansible.module_utils._internal import _secrets

        require(_secrets._secret_masker, "track_new_secrets", "_secrets")
        self._tracker = _secrets._secret_masker.track_new_secrets()
        self._earlier = set(_secrets._secret_masker._secrets)
        self._ours: set[str] = set()

    def add(self, secrets: Iterable[str]) -> None:
        from ansible.module_utils.secrets import register_secrets

        self._ours.update(secret.strip() for secret in secrets)
        register_secrets(self._ours)

    def take_new(self) -> list[str]:
        """Return the secrets that Ansible has registered since the last call."""
        earlier, self._earlier = self._earlier, set()
        return sorted((earlier | self._tracker.flush()) - self._ours)
