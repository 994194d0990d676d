"""Which tools the model was offered, as the transcript tells it.

No file of settings shows a flag such as `--strict-mcp-config`, an organisation's policy or a server that has died.
But newer clients write down each set of tools that they send, and each change to the tools behind ToolSearch.
"""

from engram_hooks.files import Json
from engram_hooks.hosts.claude import environment
from engram_hooks.hosts.json_lines import blocks, inner, latest_with, string

_DEFERRED_TOOL = "mem_context"  # it leaves with the server, while the always-loaded tools stay in the requests


def lacks(tool: str, transcript: str) -> bool:
    changes = [inner(record, "attachment") for record in latest_with(transcript, b'"type":"deferred_tools_delta"')]
    if _has_left(changes):
        return True
    requests = [inner(record, "shape") for record in latest_with(transcript, b'"type":"api-request-shape"')]
    offered = [string(each, "name") for request in requests for each in blocks(request, "tools")]
    if not offered:  # an older client
        return False
    offered += [name for change in changes for name in _names(change, "addedNames")]
    return not any(name.endswith(f"__{tool}") for name in offered)  # a flag can give the server any name


def _has_left(newest_first: list[Json]) -> bool:
    for change in newest_first:
        if _names_our_server(change, "addedNames"):
            return False
        if _names_our_server(change, "removedNames"):
            return True
    return False


def has_come_back(change: Json) -> bool:
    return _names_our_server(change, "readdedNames")


def _names_our_server(change: Json, field: str) -> bool:
    return _DEFERRED_TOOL in map(environment.own_tool, _names(change, field))


def _names(change: Json, field: str) -> list[str]:
    found = change.get(field)
    return list(map(str, found)) if isinstance(found, list) else []
