"""All that is known of earlier releases' stores and exports. Everything is converted once, on the way in.

This package imports nothing from the rest, so that a redesign cannot change what an old store becomes. Where it needs
a parser, it has its own copy, as that parser was at the time. Never bring such a copy up to date.

`stores.py` has the migrations in order. `exports.py` turns an old export into the store that it was written from, so
that the same migrations serve for both.
"""
