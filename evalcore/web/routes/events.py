"""Where the live application sends its requests: as JSON, or as OpenTelemetry spans."""

import time
import zlib
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Depends, HTTPException, Request, Response

from evalcore.errors import InputError
from evalcore.events.intake import receive
from evalcore.events.upkeep import maintain
from evalcore.tables.cells import parse_json
from evalcore.tables.limits import MB
from evalcore.web.site import CurrentSite, Feature

MAX_UNPACKED_BYTES = 20 * MB
UPKEEP_SECONDS = 30
_PROTOBUF = "application/x-protobuf"


async def keep_up(request: Request, site: CurrentSite, later: BackgroundTasks) -> None:
    """Keep the journal short, and apply the retention, whether or not a monitor ever runs."""
    state, now = request.app.state, time.monotonic()
    state.upkeep_due = getattr(state, "upkeep_due", now + UPKEEP_SECONDS)
    if now >= state.upkeep_due:
        state.upkeep_due = now + UPKEEP_SECONDS
        later.add_task(maintain, site.store, site.project)


async def _unpacked_body(request: Request) -> bytes:
    body, encoding = await request.body(), request.headers.get("content-encoding", "identity")
    if encoding == "identity":
        return body
    if encoding not in ("gzip", "deflate"):
        raise HTTPException(415, "Compress the body with gzip or deflate, or not at all.")
    unpacker = zlib.decompressobj(32 + zlib.MAX_WBITS)  # Either of the two, by its header.
    try:
        unpacked = unpacker.decompress(body, MAX_UNPACKED_BYTES + 1)
    except zlib.error:
        raise HTTPException(400, f"The body is not valid {encoding}.") from None
    if len(unpacked) > MAX_UNPACKED_BYTES:
        raise HTTPException(413, f"The body unpacks to more than {MAX_UNPACKED_BYTES // MB} MB.")
    if not unpacker.eof or unpacker.unused_data:
        raise HTTPException(400, f"The body is not one whole {encoding} stream.")
    return unpacked


Body = Annotated[bytes, Depends(_unpacked_body)]
api = APIRouter(dependencies=[Depends(keep_up)])


def _records(body: bytes, content_type: str) -> list[Any]:
    try:
        if "ndjson" in content_type or "jsonl" in content_type:
            return [parse_json(line) for line in body.splitlines() if line.strip()]
        sent = parse_json(body)
    except ValueError as error:
        raise InputError(f"The body cannot be read as JSON: {error}.") from None
    if isinstance(sent, dict):
        sent = sent["events"] if sent.keys() == {"events"} else [sent]
    if not isinstance(sent, list):
        raise InputError('Send a JSON array of events, such as [{"latency": 1.2}].')
    return sent


@api.post("/events")
def take_events(request: Request, site: CurrentSite, body: Body) -> dict[str, Any]:
    records = _records(body, request.headers.get("content-type", ""))
    return asdict(receive(site.store, records, site.project.zone))


@api.post("/traces")
def take_spans(request: Request, site: CurrentSite, body: Body) -> Response:
    from google.protobuf.json_format import MessageToJson

    from evalcore.events.otlp import reply_to, requests_in

    is_json = "json" in request.headers.get("content-type", "")
    reply = reply_to(receive(site.store, requests_in(body, is_json=is_json), site.project.zone))
    if is_json:
        return Response(MessageToJson(reply), media_type="application/json")
    return Response(reply.SerializeToString(), media_type=_PROTOBUF)


feature = Feature(31, api=api)
