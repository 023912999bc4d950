"""Hold the plugin to two rules of Windows while the tests run on Linux.

An open file can be neither renamed, replaced nor removed, and neither can a folder that holds one. And whatever is made
in a folder of mode 0o700 can be read by its owner alone, even after it is moved out.
"""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
SOURCE = tuple(str(ROOT / name) for name in ("core", "processing", "ui"))
# Kept, since code that ignores errors would hide a refusal.
refusals = []
owner_only = set()


def open_files():
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            yield descriptor.readlink()


def is_plugin_at_work():
    frame = sys._getframe()
    while frame and not os.path.realpath(frame.f_code.co_filename).startswith(SOURCE):
        frame = frame.f_back
    return frame is not None


def full_path(name, folder=None):
    path = Path(f"/proc/self/fd/{folder}" if folder not in (None, -1) else "") / os.fsdecode(name)
    return path.parent.resolve() / path.name


def refuse(reason, path):
    refusals.append(f"{reason}: {path}")
    raise PermissionError(errno.EACCES, reason, str(path))


def check(event, arguments):
    if event not in ("os.mkdir", "os.rename", "os.remove") or not is_plugin_at_work():
        return
    if event == "os.mkdir":
        if arguments[1] == 0o700:
            owner_only.add(full_path(arguments[0], arguments[2]))
        return
    paths = [full_path(*arguments)] if event == "os.remove" else list(map(full_path, arguments[:2], arguments[2:]))
    for file in list(open_files()):
        if any(path == file or path in file.parents for path in paths):
            refuse("Windows would find this file in use", file)
    if owner_only.intersection(paths[0].parents) - set(paths[-1].parents):
        refuse("Windows would keep this from other users", paths[-1])


if sys.platform == "linux":
    sys.addaudithook(check)
