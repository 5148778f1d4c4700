"""Binds the listening socket so that only this user can connect, and removes it on exit."""

import fcntl
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dashreply.errors import InputError


@contextmanager
def open_listener(path: Path) -> Iterator[socket.socket]:
    """Yield a non-blocking socket that listens at `path`, replacing a stale socket but no other file."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            with _lock_directory(path.parent):
                _remove_stale_socket(path)
                _bind_owner_only(listener, path)
                listener.listen(socket.SOMAXCONN)
                bound_stat = path.lstat()
        except OSError as error:
            raise InputError(f"{path}: cannot listen on this path: {error.strerror or error}") from error
        listener.setblocking(False)
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.path.samestat(bound_stat, path.lstat()):
                    path.unlink()


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Serialise daemons that start concurrently; otherwise one could remove the other's new socket as stale."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _remove_stale_socket(path: Path) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(path.lstat().st_mode):
        raise InputError(f"{path}: exists and is not a socket, so it was not replaced")
    with socket.socket(socket.AF_UNIX) as probe, suppress(BlockingIOError):  # a full backlog also implies a listener
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()
            return
    raise InputError(f"{path}: already in use by another process")


def _bind_owner_only(listener: socket.socket, path: Path) -> None:
    previous_umask = os.umask(0o177)  # a chmod after the bind would race with other users' connections
    try:
        listener.bind(str(path))
    finally:
        os.umask(previous_umask)
