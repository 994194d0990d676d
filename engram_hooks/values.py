"""Typed records that cost nothing to import.

A hook is a new process for every event, and `dataclasses` or `typing` would be a large part of its
run. The type checker sees a keyword-only dataclass; at run time it is a `SimpleNamespace`, and
defaults are class attributes, so they must be immutable.
"""

__all__ = ["Json", "Value"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, dataclass_transform

    Json = dict[str, Any]

    @dataclass_transform(kw_only_default=True)
    class Value: ...

else:
    from types import SimpleNamespace as Value

    Json = dict
