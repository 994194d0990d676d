"""`engram-hook view`: one page that needs no server."""
