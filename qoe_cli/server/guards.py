"""What a request must be before it reaches the log. docs/collecting.md states the limits."""

import asyncio
import json
import time
from collections import OrderedDict
from typing import Any

from starlette.requests import ClientDisconnect, Request

from qoe_cli.collection.links import checked_id
from qoe_cli.collection.texts import RefusedError

BODY_BYTES, QUESTIONNAIRE_BYTES, BODY_SECONDS = 4096, 65_536, 10
KEYS_KEPT = 50_000


class Rate:
    """A token bucket for each key. Keys such as network addresses stay in memory alone."""

    def __init__(self, per_second: float, at_once: int) -> None:
        self.per_second, self.at_once = per_second, at_once
        self._buckets: OrderedDict[object, tuple[float, float]] = OrderedDict()

    def take(self, key: object) -> None:
        now = time.monotonic()
        tokens, then = self._buckets.pop(key, (self.at_once, now))
        tokens = min(self.at_once, tokens + (now - then) * self.per_second)
        self._buckets[key] = (tokens - (tokens >= 1), now)
        if len(self._buckets) > KEYS_KEPT:
            self._buckets.popitem(last=False)
        if tokens < 1:
            raise RefusedError(429)


async def body_of(request: Request, most_bytes: int = BODY_BYTES) -> dict[str, Any]:
    # Another site's page cannot send this type without the server's leave.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise RefusedError(415)
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise RefusedError(413)
    raw = b""
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                if len(raw := raw + chunk) > most_bytes:
                    raise RefusedError(413)
        body = json.loads(raw)
    except (TimeoutError, ClientDisconnect) as error:
        raise RefusedError(408) from error
    except (ValueError, RecursionError) as error:
        raise RefusedError(400) from error
    if not isinstance(body, dict):
        raise RefusedError(400)
    return body


def browser_of(body: dict[str, Any]) -> str | None:
    return checked_id(body["browser"]) if body.get("browser") else None


def answer_of(body: dict[str, Any]) -> tuple[str, str, list[int], float]:
    token, picks, seconds = body.get("token"), body.get("picks"), body.get("seconds")
    are_picks = isinstance(picks, list) and all(type(pick) is int for pick in picks)
    is_time = type(seconds) in (int, float) and 0 <= body["seconds"] < 1e9
    if not (isinstance(token, str) and token.isascii() and are_picks and is_time):
        raise RefusedError(400)
    return checked_id(body.get("participant")), token, body["picks"], body["seconds"]
