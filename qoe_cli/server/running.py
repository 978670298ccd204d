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
from qoe_cli.data.log.reading import reading
from qoe_cli.server.app import application
from qoe_cli.server.refits import keep_refitting
from qoe_cli.server.writer import Writer
from qoe_cli.support.errors import InputError

STATUS_SECONDS = 5
MOST_CONNECTIONS = 4000
Tell = Callable[[str], None]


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
        tasks = asyncio.gather(keep_refitting(desk, writer, warn), _keep_telling(design.folder, tell, warn))
        yield
        tasks.cancel()
        with suppress(asyncio.CancelledError):
            await tasks
        writer.close()

    config = uvicorn.Config(
        application(design, writer, warn, lifespan),
        loop="asyncio",  # No other calls the listener's own accept.
        access_log=False,  # It would hold network addresses.
        log_level="error",
        server_header=False,
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])


async def _keep_telling(folder: Path, tell: Tell, warn: Tell) -> None:
    def lines() -> list[tuple[Tell, str]]:
        with reading(folder) as log:
            return [(tell, status.in_words(log)), *((warn, each) for each in status.faults(log))]

    told: list[tuple[Tell, str]] = []
    while True:
        with suppress(InputError):
            before, told = told, await asyncio.to_thread(lines)
            for say, line in (each for each in told if each not in before):
                say(line)
        await asyncio.sleep(STATUS_SECONDS)
