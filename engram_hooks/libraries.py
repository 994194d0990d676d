"""Installed hooks start without `site`, which saves time. The few that need a third-party library call this first."""

import os
import sys

OUR_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # that holds this package


def make_importable() -> None:
    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()
