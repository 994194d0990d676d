"""A hook's cost is mostly its imports. Two things make them cheaper.

Hooks start without `site`, so the few that need a third-party library ask for it first. And a
hook finds this package's seventy-odd modules by their paths, without a search of `sys.meta_path` for each.
"""

import os
import sys
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader

OUR_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # that holds this package


class _OwnModules:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> ModuleSpec | None:
        """None for another package's module. The usual search finds those."""
        if not name.startswith("engram_hooks."):
            return None
        stem = f"{OUR_FOLDER}{os.sep}{name.replace('.', os.sep)}"
        if os.path.isfile(f"{stem}.py"):
            return ModuleSpec(name, SourceFileLoader(name, f"{stem}.py"))
        if not os.path.isdir(stem):
            return None
        package = ModuleSpec(name, SourceFileLoader(name, f"{stem}{os.sep}__init__.py"))
        package.submodule_search_locations = [stem]
        return package


def find_own_modules_directly() -> None:
    sys.meta_path.insert(0, _OwnModules())


@cache
def allow_libraries() -> None:
    if sys.flags.no_site:
        import site

        site.main()


def is_from_an_upgrade(fault: Exception) -> bool:
    """Whether a module of ours, or a name in one, is missing. That is how an upgrade shows in a running process."""
    if isinstance(fault, ImportError):
        return (fault.name or "").startswith("engram_hooks")
    return isinstance(fault, AttributeError) and str(fault).startswith("module 'engram_hooks")
