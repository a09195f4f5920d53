"""Connection plugins other than ours: those that open SSH by themselves, and those for Windows."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from ansible.plugins.connection import ssh

from . import access

_PROXY_VARIABLE = re.compile(r"ansible_(ssh_(common_|extra_)?args|\w+_proxy_command)")


def is_stock_ssh(plugin: Any) -> bool:
    """Tell whether the plugin is Ansible's own ssh connection, in whose place ours should have been loaded."""
    return bool(getattr(inspect.getmodule(type(plugin)), "__file__", None) == ssh.__file__)


def opens_ssh(plugin: Any) -> bool:
    """Tell whether a plugin logs in with SSH, as Mitogen's, paramiko, libssh, network_cli and netconf do."""
    return (
        isinstance(plugin, ssh.Connection)
        or "host_key_checking" in plugin.option_definitions
        or any(word in name for name in _names(plugin) for word in ("ssh", "paramiko"))
    )


def is_mitogen(plugin: Any) -> bool:
    return _names(plugin)[0].startswith("mitogen")


def refuse_unchecked_ssh(plugin: Any, host: str, variables: dict[str, Any], hostvars: Any) -> None:
    """End the run if the host has a key or a bastion, which this plugin would ignore."""
    # network_cli is not given the variables that name a proxy, although it uses them.
    proxies = _proxy_settings(variables) + _proxy_settings(hostvars[host] if host in hostvars else {})
    address = _option(plugin, "host", "remote_addr") or variables.get("ansible_host")
    _refuse(_names(plugin)[0], host, address, _option(plugin, "port") or variables.get("ansible_port"), proxies)


def refuse_unchecked_via(host: str, hostvars: Any) -> None:
    """Do the same for the hosts through which Mitogen reaches this one. They may have no task of their own."""
    seen = {host}
    while host in hostvars and hostvars[host].get("mitogen_via"):
        host = str(hostvars[host]["mitogen_via"]).rpartition("@")[2]  # It may start with a user to become.
        if host in seen or host not in hostvars:
            return
        seen.add(host)
        via = hostvars[host]
        if "ssh" in str(via.get("ansible_connection", "ssh")):
            _refuse("mitogen_ssh", host, via.get("ansible_host"), via.get("ansible_port"), _proxy_settings(via))


def _refuse(plugin: str, host: str, address: Any, port: Any, proxies: list[str]) -> None:
    request = {"host": host, "address": str(address or host), "port": int(port or 0)}
    access.ask("other_ssh", {**request, "plugin": plugin, "own_arguments": " ".join(proxies)})


def _proxy_settings(variables: Any) -> list[str]:
    """Return the values of the variables that can name a proxy, as arguments of ssh."""
    names = [name for name in variables if _PROXY_VARIABLE.fullmatch(name) and variables[name]]
    return [str(variables[name]) if name.endswith("_args") else f"ProxyCommand={variables[name]}" for name in names]


def is_windows_remoting(plugin: Any) -> bool:
    return not {"winrm", "psrp"}.isdisjoint(_names(plugin))


def windows_endpoint(plugin: Any, variables: dict[str, Any]) -> tuple[str, int] | None:
    """Return the address and port that winrm or psrp connects to, or None if waiting for them is of no use."""
    module = inspect.getmodule(type(plugin))
    if not getattr(module, "HAS_WINRM", True) or not getattr(module, "HAS_PYPSRP", True):
        return None  # The plugin will say which library is missing.
    address, scheme = str(_option(plugin, "remote_addr") or ""), _option(plugin, "scheme", "protocol")
    port = int(_option(plugin, "port") or (5985 if scheme == "http" else 5986))
    scheme = scheme or ("http" if port == 5985 else "https")

    proxy = _option(plugin, "proxy") or variables.get("_extras", {}).get("ansible_winrm_proxy", "legacy_requests")
    if proxy == "legacy_requests":  # pywinrm's name for the default, which is the environment's proxy.
        import urllib.request  # It is slow to import, and few runs get here.

        bypassed = _option(plugin, "ignore_proxy") or urllib.request.proxy_bypass(address)
        proxy = not bypassed and not {scheme, "all"}.isdisjoint(urllib.request.getproxies())
    return None if proxy or not address else (address, port)


def wait_at_first_use(plugin: Any, variables: dict[str, Any], host: str, clock: str) -> None:
    """Make the plugin wait for its port before it first connects. A task such as debug never does."""
    endpoint = windows_endpoint(plugin, variables)

    @functools.cache
    def wait() -> None:
        if endpoint:
            access.ask("await_port", {"host": host, "address": endpoint[0], "port": endpoint[1], "clock": clock})

    def after_wait(method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        wait()
        return method(plugin, *args, **kwargs)

    for name in ("exec_command", "put_file", "fetch_file"):
        setattr(plugin, name, functools.partial(after_wait, getattr(type(plugin), name)))


def _names(plugin: Any) -> list[str]:
    """Return the name under which the plugin was loaded, and that of its transport, without their collections."""
    return [str(name).rpartition(".")[2] for name in (plugin.ansible_name, plugin.transport)]


def _option(plugin: Any, *names: str) -> Any:
    """Return the first of these options that the plugin has."""
    for name in names:
        if name in plugin.option_definitions:
            return plugin.get_option(name)
    return None
