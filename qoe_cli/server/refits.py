"""When to refit, and what becomes of a refit. Each runs in a process of its own, which no participant waits for."""

import asyncio
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from subprocess import PIPE
from typing import Any

from qoe_cli.collection.desk import Desk
from qoe_cli.collection.texts import RefusedError
from qoe_cli.server.writer import Writer
from qoe_cli.support import limits

# The first refit comes after this many answers per item. Each later one waits for this many more, and this share.
FIRST_PER_ITEM, FURTHER_PER_ITEM, FURTHER_SHARE = 8, 4, 0.1
LONGEST_SECONDS = 3600
POLL_SECONDS = 0.2


async def keep_refitting(desk: Desk, writer: Writer, warn: Callable[[str], None]) -> None:
    n_items, chooses = len(desk.design.names), desk.settings.questions == "chosen"
    due, during_last = FIRST_PER_ITEM * n_items, 0
    while True:
        if (before := desk.n_answers) < due:
            await asyncio.sleep(POLL_SECONDS)
            continue
        step = max(FURTHER_PER_ITEM * n_items, round(FURTHER_SHARE * before))
        # Enough to last until the refit after this one has ended.
        count = min(2 * (step + during_last), limits.CHOSEN_QUESTIONS) * chooses
        try:
            found = await _refit(str(desk.design.folder), count)
            await asyncio.wrap_future(writer.submit(lambda desk, found=found: _take(desk, found)))  # type: ignore[misc]
        except (RuntimeError, OSError, RefusedError) as error:
            warn(f"A refit failed, so balanced questions go on. {error}")
            writer.submit(lambda desk: desk.dealer.chosen.clear())
        due, during_last = before + step, desk.n_answers - before


def _take(desk: Desk, found: dict[str, Any]) -> None:
    row = (time.time(), found["n_answers"], found["dim"], found["test_error"])
    desk.log.execute("INSERT INTO refits (at, n_answers, dim, test_error) VALUES (?, ?, ?, ?)", row)
    desk.dealer.offer(found["questions"], found["n_answers"] if found["questions"] else desk.dealer.asked_after)


async def _refit(folder: str, count: int) -> dict[str, Any]:
    words = (sys.executable, "-P", "-m", "qoe_cli.server.refit_process", folder, str(count))
    child = await asyncio.create_subprocess_exec(*words, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True)
    assert child.stdout and child.stderr
    try:
        async with asyncio.timeout(LONGEST_SECONDS):
            out, err, status = await asyncio.gather(child.stdout.read(), child.stderr.read(), child.wait())
    finally:
        with suppress(ProcessLookupError):
            child.kill()
    if status:
        raise RuntimeError("".join(err.decode(errors="replace").strip().splitlines()[-1:]))
    return dict(json.loads(out))
