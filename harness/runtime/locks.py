"""Locks between processes. Each is on one byte of a file, so it dies with its process."""

import sys


def lock(descriptor: int, byte: int = 0, *, release: bool = False) -> bool:
    """False if another process holds it. On Windows it always succeeds."""
    if sys.platform != "win32":
        import fcntl

        action = fcntl.LOCK_UN if release else fcntl.LOCK_EX | fcntl.LOCK_NB
        try:
            fcntl.lockf(descriptor, action, 1, byte)
        except (BlockingIOError, PermissionError):
            return False
    return True
