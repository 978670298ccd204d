"""The addresses of a study. None of them takes a path, so only the page and the listed stimuli can be fetched."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Template
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from qoe_cli.collection.design import Design
from qoe_cli.collection.desk import Desk
from qoe_cli.collection.links import checked_id, link_of
from qoe_cli.collection.status import FAULTS
from qoe_cli.collection.texts import RefusedError
from qoe_cli.server import guards
from qoe_cli.server.writer import Writer

WEB = Path(__file__).with_name("web")
FILES = {"page.css": "text/css"} | {path.name: "text/javascript" for path in WEB.glob("*.js")}
POLICY = "default-src 'self'; img-src blob: data:; media-src blob:; base-uri 'none'; form-action https://*.mturk.com"
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
# A picture that is opened by itself, such as an SVG, may run no script.
OF_STIMULI = HEADERS | {"Content-Security-Policy": "sandbox", "Cache-Control": "private, max-age=86400"}
# Per second, and at once. A whole class may share one network address.
REQUESTS_OF_AN_ADDRESS, REQUESTS_OF_A_PERSON, JOINS_OF_AN_ADDRESS = (1000, 5000), (50, 500), (2, 500)

Endpoint = Callable[[Request], Awaitable[Response]]


def application(design: Design, writer: Writer, warn: Callable[[str], None], lifespan: Any = None) -> Starlette:
    by_address, by_person, joins = (
        guards.Rate(*each) for each in (REQUESTS_OF_AN_ADDRESS, REQUESTS_OF_A_PERSON, JOINS_OF_AN_ADDRESS)
    )
    items, warn_once = {design.address(name): name for name in design.stimuli}, cache(warn)
    files = {name: (WEB / name).read_bytes() for name in FILES}
    index = Template((WEB / "index.html").read_text(encoding="utf-8"), autoescape=True)

    async def at_desk(name: str | None, work: Callable[[Desk], Any]) -> Response:
        if name:
            by_person.take(name)
        return JSONResponse(await asyncio.wrap_future(writer.submit(work)), headers=HEADERS)

    async def page(request: Request) -> Response:
        nonce = secrets.token_hex(16)
        content = index.render(texts=design.settings.texts, return_url=design.settings.return_url, nonce=nonce)
        policy = {"Content-Security-Policy": f"{POLICY}; script-src 'self' 'nonce-{nonce}'"}
        return Response(content, media_type="text/html", headers=HEADERS | policy)

    async def file(request: Request) -> Response:
        name = request.url.path.removeprefix("/")
        return Response(files[name], media_type=FILES[name], headers=HEADERS)

    async def stimulus(request: Request) -> Response:
        if not (item := items.get(f"stimulus/{request.path_params['code']}")):
            raise RefusedError(404)
        shown = design.stimuli[item]
        if not await asyncio.to_thread(shown.is_unchanged):
            warn_once(f"{shown.path} has changed or is gone, so it is not shown. Pages wait until you put it back.")
            raise RefusedError(503, "unreachable")
        return FileResponse(shown.path, media_type=shown.media_type, headers=OF_STIMULI)

    async def look(request: Request) -> Response:
        link = link_of((await guards.body_of(request)).get("link"))
        return await at_desk(link.name, lambda desk: desk.look(link))

    async def join(request: Request) -> Response:
        body = await guards.body_of(request)
        link, browser = link_of(body.get("link")), guards.browser_of(body)
        joins.take(request.client and request.client.host)
        return await at_desk(link.name, lambda desk: desk.join(link, browser, is_back=body.get("back") is True))

    async def describe(request: Request) -> Response:
        body = await guards.body_of(request, guards.QUESTIONNAIRE_BYTES)
        name = checked_id(body.get("participant"))
        if not isinstance(body.get("answers"), dict):
            raise RefusedError(400)
        return await at_desk(name, lambda desk: desk.describe(name, body["answers"]))

    async def answer(request: Request) -> Response:
        given = guards.answer_of(await guards.body_of(request))
        return await at_desk(given[0], lambda desk: desk.answer(*given))

    async def withdraw(request: Request) -> Response:
        body = await guards.body_of(request)
        name, browser = checked_id(body.get("participant")), guards.browser_of(body)
        return await at_desk(name, lambda desk: desk.withdraw(name, browser))

    async def fault(request: Request) -> Response:
        body = await guards.body_of(request)
        name, address, what = checked_id(body.get("participant")), str(body.get("address")), str(body.get("fault"))
        if address not in items or what not in FAULTS:
            raise RefusedError(400)
        return await at_desk(name, lambda desk: desk.note_fault(name, items[address], what))

    def guarded(endpoint: Endpoint) -> Endpoint:
        async def respond(request: Request) -> Response:
            try:
                by_address.take(request.client and request.client.host)
                return await endpoint(request)
            except RefusedError as refusal:
                return JSONResponse({"error": design.settings.texts[str(refusal)]}, refusal.status, HEADERS)

        return respond

    routes = [Route("/", guarded(page)), Route("/stimulus/{code}", guarded(stimulus))]
    routes += [Route(f"/{name}", guarded(file)) for name in files]
    actions = (look, join, describe, answer, withdraw, fault)
    routes += [Route(f"/api/{each.__name__}", guarded(each), methods=["POST"]) for each in actions]
    return Starlette(routes=routes, lifespan=lifespan)
