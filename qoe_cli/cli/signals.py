"""How the command meets Ctrl-C, and a reader of its output that stops reading."""

import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from qoe_cli.support import process

INTERRUPTED = 130


def exit_on_ctrl_c(message: str) -> None:
    """At once, since an import may swallow a KeyboardInterrupt, and an ordinary exit waits for other threads."""

    def leave(*_: object) -> None:
        for path in list(process.unfinished_files):
            with suppress(OSError):
                path.unlink()
        with suppress(OSError):
            os.write(2, f"\n{message}\n".encode())
        os._exit(INTERRUPTED)

    # A shell's background job ignores Ctrl-C, and should go on doing so.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, leave)


def outlast_closed_pipes() -> None:
    """The work goes on after head has had enough, since the report and the results are still wanted."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True))


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return memoryview(data).nbytes
