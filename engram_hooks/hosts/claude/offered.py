"""Which tools the model was offered, as the transcript tells it.

No file of settings shows a flag such as `--strict-mcp-config`, an organisation's policy or a server that died at its
start. But newer clients write down each set of tools that they send.
"""

from contextlib import suppress

from engram_hooks.hosts.json_lines import mapped

_A_SET_OF_TOOLS = b'{"type":"api-request-shape"'


def lacks(tool: str, transcript: str) -> bool:
    """The server can have any name, so only the end of the tool's name is looked for."""
    with suppress(OSError, ValueError), mapped(transcript) as data:
        return data.find(f'__{tool}"'.encode()) < 0 and data.find(_A_SET_OF_TOOLS) >= 0
    return False
