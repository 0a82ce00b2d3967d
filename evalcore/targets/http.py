"""An application behind HTTP: what is sent to it."""

import json
import re
import uuid
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import quote

from yarl import URL

from evalcore.models.faults import Rejection, classify
from evalcore.models.gateway import Gateway
from evalcore.models.reply import Reply
from evalcore.models.wire import Response
from evalcore.settings.credentials import VARIABLE, shown_url, written_credentials
from evalcore.settings.endpoint import read_secret
from evalcore.settings.targets import HttpTarget
from evalcore.targets.applications import Application
from evalcore.targets.base import Sample
from evalcore.targets.http_replies import ReplyReader
from evalcore.targets.prompts import conversation
from evalcore.targets.templates import Template, as_text

_VARIABLES = "evalcore_variables"
_NOT_COLUMNS = {"conversation_id", _VARIABLES}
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
        self._shown = {name: f"${{{name}}}" for name in http.variables()}
        self._secrets = {name: read_secret(name) for name in self._shown if gateway.keyed}
        hidden = [*self._secrets.values(), *written_credentials(http.model_dump())]
        service = shown_url(http.url.partition("?")[0])
        super().__init__(gateway, gateway.caller(service, settings, hidden))

    def columns(self, available: Collection[str]) -> list[str]:
        used = {"input", "messages"}
        for template in self._templates:
            template.require([*available, *_NOT_COLUMNS])
            used |= template.variables
        return sorted(used - _NOT_COLUMNS)

    def request(self, sample: Sample) -> dict[str, Any]:
        return self._render(sample, self._shown)

    def _render(self, sample: Sample, variables: Mapping[str, str]) -> dict[str, Any]:
        values = sample | {
            # New for every attempt: a retry must not find the first attempt in its history.
            "conversation_id": str(uuid.uuid4()),
            "messages": conversation(sample),
            _VARIABLES: variables,
        }
        return {
            "method": self._http.method,
            "url": self._url.render(values),
            "headers": {name: value.render(values) for name, value in self._headers.items()},
            "body": self._body(values),
        }

    async def _send(self, request: dict[str, Any]) -> Response:
        address, mark, query = request["url"].partition("?")
        url, body = URL(self._reveal(address) + mark + self._reveal(query, _quote)), request["body"]
        headers = {name.lower(): self._reveal(value) for name, value in request["headers"].items()}
        if self._http.method == "GET":
            has_query = "body" in self._http.model_fields_set or not self._url.variables
            if isinstance(body, dict) and has_query:
                url = url.extend_query({name: str(as_text(value)) for name, value in body.items()})
            content = None
        else:
            content = json.dumps(body).encode()
            headers.setdefault("content-type", "application/json")
        return await self._gateway.wire.send(self._http.method, url, headers, content)

    async def _call(self, sample: Sample) -> tuple[Reply, Mapping[str, str]]:
        try:
            response = await self._send(self._render(sample, self._secrets))
        except ValueError as error:
            said = f"target.http: the address or a header cannot be sent ({error})"
            raise Rejection(said, particular=False, diagnosis=said) from None
        if response.status >= 300:
            raise classify(self.caller.service, response.status, response.headers, response.body)
        reply = self._reader.read(response)
        reply.latency = response.seconds
        return reply, response.headers

    def _reveal(self, text: str, encode: Callable[[str], str] = str) -> str:
        # Safe after rendering, since samples' text is percent-encoded in addresses and headers.
        return VARIABLE.sub(lambda found: encode(self._secrets[found[1]]), text)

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
        # Part of the template, so that a sample's own text can never name a variable.
        template = self._template(VARIABLE.sub(rf'{{{{ {_VARIABLES}["\1"] }}}}', node), key)
        if (lone := _LONE_COLUMN.fullmatch(node)) and template.variables:
            return lambda values: values[lone[1]]  # Keeps its type: a list stays a list.
        return template.render


def _quote(value: Any) -> str:
    return quote(str(as_text(value)), safe="")
