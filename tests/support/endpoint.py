"""A scripted HTTP server on loopback that speaks the OpenAI protocol, or anything else.

The script gets each request's JSON body and returns a string (the assistant's answer), a dict
(the whole JSON reply), an aiohttp response, or DROP. It may be async, and with a second parameter
it also gets the aiohttp request.
"""

import asyncio
import inspect
import json
import threading
from dataclasses import dataclass

from aiohttp import web

DROP = object()


def echo(body):
    return body["messages"][-1]["content"]


def completion(content, *, finish="stop", usage=(10, 5), **message):
    return {
        "model": "served-model",
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", "content": content, **message},
                "finish_reason": finish,
            }
        ],
        "usage": usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]},
    }


def error(status, message="failed", *, headers=None, **fields):
    return web.json_response(
        {"error": {"message": message, **fields}}, status=status, headers=headers
    )


def in_turn(*replies):
    """Return a script that gives these replies in order, then repeats the last."""
    pending = list(replies)

    def script(_body):
        reply = pending.pop(0) if len(pending) > 1 else pending[0]
        return reply() if callable(reply) else reply

    return script


async def send_events(request, events, *, pause=0.0):
    """Answer with server-sent events, `pause` seconds apart."""
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for event in events:
        data = event if isinstance(event, str) else json.dumps(event)
        await response.write(f"data: {data}\n\n".encode())
        await asyncio.sleep(pause)
    return response


@dataclass
class Received:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class Endpoint:
    def __init__(self, script=echo):
        self.script = script
        self.received = []
        self.open = self.most_open = 0

    @property
    def requests(self):
        """The JSON bodies received so far."""
        return [each.body for each in self.received]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.origin = f"http://127.0.0.1:{self._run(self._start())}"
        self.url = f"{self.origin}/v1"
        return self

    def __exit__(self, *_exception):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        application = web.Application(client_max_size=2**28)
        application.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(
            application, access_log=None, shutdown_timeout=0.05, handler_cancellation=True
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        return self._runner.addresses[0][1]

    async def _handle(self, request):
        body = (
            await request.json()
            if request.content_type == "application/json" and request.can_read_body
            else None
        )
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.received.append(
            Received(request.method, request.path, dict(request.query), headers, body)
        )
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        try:
            wants_request = len(inspect.signature(self.script).parameters) > 1
            reply = self.script(body, request) if wants_request else self.script(body)
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            self.open -= 1
        if reply is DROP:
            request.transport.abort()
            return web.Response()
        if isinstance(reply, str):
            reply = completion(reply)
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply)
