"""The registry of hosts: the coding agents that run our hooks. `interface.py` says what a host provides.

A host is imported when it is first asked for, so a hook pays for no host but its own.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_hooks.hosts.interface import Host

DEFAULT = "claude"


def _claude() -> "Host":
    from engram_hooks.hosts.claude import host

    return host


_HOSTS = {"claude": _claude}


def get(name: str = DEFAULT) -> "Host":
    return _HOSTS[name]()
