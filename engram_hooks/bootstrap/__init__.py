"""Running from a bare checkout, as the plugin and the scripts in `hooks/` do.

The code runs where it lies, and its dependencies have a folder of their own. Once that folder
exists, a hook imports nothing here but this file.
"""

import os
import sys

from engram_hooks import __main__, installation
from engram_hooks.errors import EngramError
from engram_hooks.installation import OUR_FOLDER


def main() -> None:
    """Arguments: the folder for dependencies, then the command."""
    libraries = installation.libraries_folder(sys.argv.pop(1))
    command, *arguments = sys.argv[1:] or [""]
    sys.path.insert(sys.path.index(OUR_FOLDER) + 1, libraries)
    if not os.path.isdir(libraries):
        from engram_hooks.bootstrap import fetching

        fetching.when_needed(libraries, command)
    if command == "mcp":
        from engram_hooks.mcp import server

        server.serve(standing_by=arguments == ["--unless-installed"] and _is_installed())
        return
    try:
        __main__.main()
    except EngramError as error:  # from importing a dependency, before the command line can catch it
        sys.exit(f"engram-hook: {error}")


def _is_installed() -> bool:
    """Whether `install` has registered a server that works. Two would give the model every tool twice."""
    from engram_hooks.hosts.claude import environment, install
    from engram_hooks.hosts.setup.reports import Folders
    from engram_hooks.project import git

    folder = environment.project_folder() or os.getcwd()
    return install.has_server(Folders(current=folder, repository=git.main_root(git.discover(folder))))
