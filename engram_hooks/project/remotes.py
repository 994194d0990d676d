"""One name for a remote repository, however a clone spells its URL."""

import glob
import os
import re
import shlex
from contextlib import suppress
from fnmatch import fnmatchcase

from engram_hooks.project import git
from engram_hooks.project.git import Checkout

_DEEPEST_INCLUDE = 4
# Servers whose ssh and https URLs differ by more than the scheme.
_SPELLINGS = (
    (r"(?:vs-ssh\.visualstudio\.com|dev\.azure\.com)/v3/(.+)", r"dev.azure.com/\1"),
    (r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(.+)", r"dev.azure.com/\1/\2"),
    (r"(dev\.azure\.com/[^/]+)/_git/([^/]+)", r"\1/\2/\2"),  # a repository that is named after its project
    (r"(dev\.azure\.com/[^/]+/[^/]+)/_git/([^/]+)", r"\1/\2"),
    (r"(?!gitlab)([^/]+)/(?:(?:bitbucket|stash|git)/)?scm/([^/]+/[^/]+)", r"\1/\2"),  # Bitbucket Server
    (r"altssh\.(.+)", r"\1"),
)


def names(checkout: Checkout) -> list[str] | None:
    """Of `origin`, or else of the first remote: each URL as it is written, and as it resolves.

    None if git could not be asked. A name is `host/path`, or the folder of a repository on this machine.
    """
    config = os.path.join(checkout.common_dir, "config")
    listed = git.output(checkout.root, "config", "--file", config, "--includes", "--list", "-z")
    if listed is None:
        return None
    urls: dict[str, list[str]] = {}
    for setting in listed.split("\0"):
        if found := re.fullmatch(r"remote\.(.+)\.url\n(.+)", setting):
            urls.setdefault(found[1], []).append(found[2])
    if not urls:
        return []
    remote = "origin" if "origin" in urls else next(iter(urls))
    rewritten = git.output(checkout.root, "remote", "get-url", "--all", "--", remote) or ""  # by insteadOf
    root = git.main_root(checkout)
    return list(dict.fromkeys(name for url in rewritten.splitlines() + urls[remote] for name in of_url(url, root)))


def of_url(url: str, root: str) -> list[str]:
    """The common spelling, and then the URL's own."""
    scheme, has_scheme, address = url.partition("://")
    after_host = "/"
    if not has_scheme:  # git@host:path, or a folder
        address, after_host = url, ":"
    if scheme == "file" or not (has_scheme or ":" in url.partition("/")[0][2:]):  # C: is a drive, not a host
        return [os.path.realpath(os.path.join(root, address)).removesuffix(os.sep + ".git")]
    without_credentials = address.partition("?")[0].rpartition("@")[2]
    host, _, path = without_credentials.partition(after_host)
    host, path = host.partition(":")[0], path.strip("/").removesuffix(".git")
    hosts = [host]
    if not has_scheme or "ssh" in scheme:
        hosts.insert(0, ssh_host(host, _ssh_settings(os.path.expanduser("~/.ssh/config"), _DEEPEST_INCLUDE)))
    spelled = [f"{each.removeprefix('ssh.')}/{path}" for each in hosts]
    return [*map(_common_spelling, spelled), spelled[-1]]


def _common_spelling(name: str) -> str:
    for pattern, replacement in _SPELLINGS:
        if found := re.fullmatch(pattern, name, re.IGNORECASE):
            name = found.expand(replacement)
    return name


def ssh_host(alias: str, settings: list[list[str]]) -> str:
    """The first `HostName` that applies. `ssh -G` would say too, but it also runs the file's `Match exec` commands."""
    applies = True
    for keyword, *values in settings:
        if keyword == "host":
            matching = [value for value in values if fnmatchcase(alias.lower(), value.lower().removeprefix("!"))]
            applies = bool(matching) and not any(value.startswith("!") for value in matching)
        elif keyword == "match":
            applies = False
        elif keyword == "hostname" and applies and values:
            return values[0].replace("%h", alias)
    return alias


def _ssh_settings(path: str, depth: int) -> list[list[str]]:
    text = ""
    with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    settings = []
    for keyword, *values in ssh_lines(text):
        if keyword != "include":
            settings.append([keyword, *values])
        elif depth:
            for value in values:
                pattern = os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(value))
                settings += [each for file in sorted(glob.glob(pattern)) for each in _ssh_settings(file, depth - 1)]
    return settings


def ssh_lines(text: str) -> list[list[str]]:
    """The settings that bear on a host's name, each as its keyword in lower case and then its values."""
    settings = []
    for keyword, rest in re.findall(r"(?im)^[ \t]*+(host|hostname|match|include)[ \t=]++(.{0,2000})", text):
        with suppress(ValueError):  # a quote is left open
            settings.append([keyword.lower(), *shlex.split(rest, comments=True)])
    return settings
