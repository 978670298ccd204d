"""The listening socket, within the system's limit on open files."""

import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from qoe_cli.support.errors import InputError

WANTED_FILES = 10_240  # macOS grants no more.
SPARE_FILES = 32  # for the log and the refits


class _Listener(socket.socket):
    """It hangs up on a connection that would leave too few files. The page then tries again."""

    highest: int
    warn: Callable[[str], None]

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        # The system hands out the lowest free number.
        if connection.fileno() > self.highest:
            connection.close()
            self.warn(f"There is room for only {self.highest:,} connections, so some pages wait. Raise ulimit -n.")
            raise ConnectionAbortedError
        return connection, address


def listening(host: str, port: int, warn: Callable[[str], None]) -> socket.socket:
    try:
        plain = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from error
    # asyncio turns off Nagle's delay, which would add 40 ms to each reply, only where the protocol is named.
    listener = _Listener(plain.family, socket.SOCK_STREAM, socket.IPPROTO_TCP, plain.detach())
    # Each connection may have a stimulus open as well.
    listener.highest, listener.warn = (_most_files() - SPARE_FILES) // 2, cache(warn)
    return listener


def _most_files() -> int:
    """A shell's limit is often 256, which a process may raise by itself."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (sys.maxsize if each == resource.RLIM_INFINITY else each for each in limits)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised := max(soft, min(hard, WANTED_FILES)), limits[1]))
        soft = raised
    return soft
