"""An application behind HTTP: what is sent to it."""

import json
import re
import uuid
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import quote

from yarl import URL

from evalcore.models.faults import classify
from evalcore.models.gateway import Gateway
from evalcore.models.reply import Reply
from evalcore.settings.endpoint import read_secret
from evalcore.settings.targets import HttpTarget
from evalcore.targets.applications import Application
from evalcore.targets.base import Sample
from evalcore.targets.http_replies import ReplyReader
from evalcore.targets.prompts import conversation
from evalcore.targets.templates import Template, as_text

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LONE_COLUMN = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")


class HttpService(Application):
    def __init__(self, settings: HttpTarget, gateway: Gateway) -> None:
        self._http = http = settings.http
        self._templates: list[Template] = []
        self._url = self._template(http.url, "url", finalize=_quote)
        self._headers = {
            name: self._template(value, f"headers.{name}", finalize=_quote)
            for name, value in http.headers.items()
        }
        self._body = self._compile(http.body, "body")
        self._reader = ReplyReader(http)
        variables = _VARIABLE.findall(" ".join([http.url, *http.headers.values()]))
        self._secrets = {name: read_secret(name) for name in variables if gateway.keyed}
        hidden = [*self._secrets.values(), *http.literal_credentials().values()]
        super().__init__(gateway, gateway.caller(http.url.partition("?")[0], settings, hidden))

    def columns(self, available: Collection[str]) -> list[str]:
        used = {"input", "messages"}
        for template in self._templates:
            template.require([*available, "conversation_id"])
            used |= template.variables
        return sorted(used - {"conversation_id"})

    def request(self, sample: Sample) -> dict[str, Any]:
        request = self._render(sample)
        hidden = dict.fromkeys(self._http.literal_credentials(), "***")
        return request | {"headers": request["headers"] | hidden}

    def _render(self, sample: Sample) -> dict[str, Any]:
        # New for every attempt: a retry must not find the first attempt in its history.
        values = sample | {"conversation_id": str(uuid.uuid4()), "messages": conversation(sample)}
        return {
            "method": self._http.method,
            "url": self._url.render(values),
            "headers": {name: value.render(values) for name, value in self._headers.items()},
            "body": self._body(values),
        }

    async def _call(self, sample: Sample) -> tuple[Reply, Mapping[str, str]]:
        request = self._render(sample)
        url, body = URL(self._reveal(request["url"])), request["body"]
        headers = {name.lower(): self._reveal(value) for name, value in request["headers"].items()}
        if self._http.method == "GET":
            if isinstance(body, dict) and not self._url.variables:
                url = url.extend_query({name: str(as_text(value)) for name, value in body.items()})
            content = None
        else:
            content = json.dumps(body).encode()
            headers.setdefault("content-type", "application/json")
        response = await self._gateway.wire.send(self._http.method, url, headers, content)
        if response.status >= 300:
            raise classify(self.caller.service, response.status, response.headers, response.body)
        reply = self._reader.read(response)
        reply.latency = response.seconds
        return reply, response.headers

    def _reveal(self, text: str) -> str:
        # Safe after rendering, since samples' text is percent-encoded in addresses and headers.
        return _VARIABLE.sub(lambda found: self._secrets[found[1]], text)

    def _template(self, source: str, key: str, **options: Any) -> Template:
        self._templates.append(Template(source, f"target.http.{key}", **options))
        return self._templates[-1]

    def _compile(self, node: Any, key: str) -> Callable[[Sample], Any]:
        """Return a function that fills in the body string by string, so its JSON cannot break."""
        if isinstance(node, dict):
            fields = {name: self._compile(value, f"{key}.{name}") for name, value in node.items()}
            return lambda values: {name: fill(values) for name, fill in fields.items()}
        if isinstance(node, list):
            items = [self._compile(value, f"{key}.{at}") for at, value in enumerate(node)]
            return lambda values: [fill(values) for fill in items]
        if not isinstance(node, str):
            return lambda _values: node
        template = self._template(node, key)
        if lone := _LONE_COLUMN.fullmatch(node):  # Keeps its type: a list stays a list.
            return lambda values: values[lone[1]]
        return template.render


def _quote(value: Any) -> str:
    return quote(str(as_text(value)), safe="")
