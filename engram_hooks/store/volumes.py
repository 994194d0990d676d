"""Telling a network file system, where WAL's shared memory is unsafe, from a local one."""

import os

_NETWORK = ("nfs", "cifs", "smb", "afs", "9p", "ceph", "lustre", "gpfs", "glusterfs", "sshfs", "davfs", "vboxsf")


def is_network(folder: str, mounts: str = "/proc/self/mounts") -> bool:
    """Known from the mount table on Linux and from a UNC path on Windows. Elsewhere, set `journal`."""
    folder = os.path.realpath(folder)
    if folder.startswith("\\\\"):
        return True
    try:
        with open(mounts, "rb") as file:
            table = os.fsdecode(file.read()).splitlines()
    except OSError:
        return False
    deepest, kind = "", ""
    for line in table:
        _, point, type, _ = line.split(" ", 3)
        point = point.replace("\\040", " ").rstrip("/") + "/"
        if (folder + "/").startswith(point) and len(point) >= len(deepest):
            deepest, kind = point, type
    return kind.removeprefix("fuse.").startswith(_NETWORK)
