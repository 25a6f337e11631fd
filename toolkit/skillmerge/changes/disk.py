"""Looking at a tree and writing to it, without ever following a symlink."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from skillmerge.model import Blob


def parents(path: str) -> Iterator[str]:
    """The folders above `path`, from the top down."""
    end = path.find("/")
    while end >= 0:
        yield path[:end]
        end = path.find("/", end + 1)


def mode_at(root: Path, path: str) -> int:
    """`st_mode`; 0 where `path` is absent, or lies behind a symlink."""
    try:
        if all(stat.S_ISDIR(os.lstat(f"{root}/{above}").st_mode) for above in parents(path)):
            return os.lstat(f"{root}/{path}").st_mode
    except FileNotFoundError:
        pass
    return 0


def write_new(file: Path, blob: Blob) -> None:
    if blob.is_link:
        os.symlink(blob.data, file)
        return
    with open(file, "xb") as stream:
        stream.write(blob.data)
        stream.flush()
        os.chmod(file, stat.S_IMODE(blob.mode))
        os.fsync(stream.fileno())


def sync_folders(folders: Iterable[Path]) -> None:
    """Put renames on the disk, so that they keep their order through a power cut."""
    for folder in folders:
        with suppress(OSError):  # the folder is gone, or the system cannot sync one
            descriptor = os.open(folder, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
