"""The settings that people really give git, and gits that are slow."""

import shutil

from tests.support.machine import PATH

HOSTILE_SETTINGS = """
[color]
    ui = always
    diff = always
    status = always
    branch = always
[column]
    ui = always
[core]
    pager = {trap}
    quotePath = true
    abbrev = 4
    fsmonitor = {trap}
    untrackedCache = true
[pager]
    log = true
    status = true
    branch = true
[diff]
    external = {trap}
    renames = copies
    relative = true
    noprefix = true
    mnemonicPrefix = true
    algorithm = patience
    context = 9
    autoRefreshIndex = true
    ignoreSubmodules = none
[status]
    branch = true
    short = true
    showStash = true
    showUntrackedFiles = no
    relativePaths = true
    renames = copies
[log]
    showSignature = true
    follow = true
    showRoot = false
    date = relative
    decorate = full
    abbrevCommit = true
[format]
    pretty = oneline
[gpg]
    program = {trap}
[i18n]
    logOutputEncoding = UTF-16
[stash]
    showPatch = true
[branch]
    sort = -committerdate
[alias]
    status = !{trap}
[filter "lfs"]
    process = {trap}
    required = true
"""


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o700)
    return path


def hostile_environment(machine):
    """Any program that the settings name leaves the file `trapped` when it is run."""
    trap = script(machine.root / "trap", f": > {machine.root}/trapped; exit 1")
    (machine.root / "hostile").write_text(HOSTILE_SETTINGS.format(trap=trap))
    decoy = machine.repository("decoy")
    return {
        "GIT_CONFIG_GLOBAL": str(machine.root / "hostile"),
        "GIT_DIR": str(decoy / ".git"),
        "GIT_WORK_TREE": str(decoy),
        "GIT_INDEX_FILE": str(decoy / ".git/index"),
        "GIT_OBJECT_DIRECTORY": str(decoy / ".git/objects"),
        "GIT_EXTERNAL_DIFF": str(trap),
        "GIT_PAGER": str(trap),
        "GIT_GLOB_PATHSPECS": "1",
        "GIT_DIFF_OPTS": "-u9",
        "GIT_TRACE": str(machine.root / "trapped"),
        "LANGUAGE": "es",
    }


def wrapped_git(machine, before):
    """A PATH on which git first runs these lines of shell."""
    real = shutil.which("git", path=PATH)
    wrapper = script(machine.root / "bin/git", f'{before}\nexec {real} "$@"')
    return f"{wrapper.parent}:{PATH}"
