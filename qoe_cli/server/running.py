"""A study from its start to Ctrl-C: the socket, the server, the refits and the lines in the terminal."""

import asyncio
import socket
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvicorn

from qoe_cli.collection import status
from qoe_cli.collection.design import Design
from qoe_cli.collection.desk import Desk
from qoe_cli.data.files import answer_log
from qoe_cli.server.app import application
from qoe_cli.server.refits import keep_refitting
from qoe_cli.server.writer import Writer
from qoe_cli.support.errors import InputError

STATUS_SECONDS = 5
MOST_CONNECTIONS = 4000
Tell = Callable[[str], None]


def listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from error
    # asyncio turns off Nagle's delay, which would add 40 ms to each reply, only where the protocol is named.
    return socket.socket(listener.family, socket.SOCK_STREAM, socket.IPPROTO_TCP, listener.detach())


def links(design: Design, listener: socket.socket) -> dict[str | None, str]:
    """The study's link, and one for each group."""
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    link = f"http://{host}:{port}/"
    return {None: link} | {group: f"{link}?g={design.code('group', group)}" for group in design.settings.groups}


def serve(design: Design, log: sqlite3.Connection, listener: socket.socket, tell: Tell, warn: Tell) -> None:
    desk = Desk(design, log)
    writer = Writer(desk, warn)

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        tasks = asyncio.gather(keep_refitting(desk, writer, warn), _keep_telling(design.folder, tell))
        yield
        tasks.cancel()
        with suppress(asyncio.CancelledError):
            await tasks
        writer.close()

    config = uvicorn.Config(
        application(design, writer, lifespan),
        access_log=False,  # It would hold network addresses.
        log_level="error",
        server_header=False,
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])


async def _keep_telling(folder: Path, tell: Tell) -> None:
    def line() -> str:
        with answer_log.reading(folder) as log:
            return status.in_words(log)

    last = None
    while True:
        with suppress(InputError):
            if (now := await asyncio.to_thread(line)) != last:
                tell(last := now)
        await asyncio.sleep(STATUS_SECONDS)
