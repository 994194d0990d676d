"""A hook's cost is mostly its imports. Two things make them cheaper.

Installed hooks start without `site`, so the few that need a third-party library ask for it first. And a
hook finds this package's seventy-odd modules by their paths, without a search of `sys.meta_path` for each.
"""

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

OUR_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # that holds this package


class _OwnModules:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> ModuleSpec | None:
        """None for another package's module, and for a subpackage. The usual search finds those."""
        file = f"{OUR_FOLDER}{os.sep}{name.replace('.', os.sep)}.py"
        if name.startswith("engram_hooks.") and os.path.isfile(file):
            return ModuleSpec(name, SourceFileLoader(name, file))
        return None


def find_own_modules_directly() -> None:
    sys.meta_path.insert(0, _OwnModules())


def allow_libraries() -> None:
    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()
