"""Sending chat requests in batches, so that none is lost or submitted twice across restarts."""

import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from sqlalchemy import Row, Update, insert, select, update

from evalcore.errors import EvalcoreError, IncompleteError, InputError
from evalcore.models.batch_api import Batch, BatchApi, GoneError, NotSubmittedError
from evalcore.models.completions import read_completion
from evalcore.models.faults import Fault, Rejection, classify
from evalcore.models.meter import BudgetSpentError, Spend
from evalcore.models.reply import Reply
from evalcore.models.wire import parse_json
from evalcore.store.cache import Cache
from evalcore.store.schema.calls import batches

if TYPE_CHECKING:
    from evalcore.models.client import ModelClient
    from evalcore.models.gateway import Gateway

log = logging.getLogger(__name__)
Body = dict[str, Any]

MAX_REQUESTS = 50_000
MAX_BYTES = 190 * 10**6  # The limit is 200 MB.
_ROUNDS = 3  # Batches that one request may be part of, when earlier ones expire or fail on it.
_ENDED = ("completed", "failed", "expired", "cancelled")
_RESULTS_KEPT_FOR = timedelta(days=30)


class BatchRunner:
    """Results go to the cache under their request's key, whichever run collects them."""

    def __init__(self, client: "ModelClient", gateway: "Gateway", cache: Cache, run: str) -> None:
        self._client = client
        self._gateway = gateway
        self._api = BatchApi(client.endpoint, gateway, client.caller.secrets)
        self._cache = cache
        self._store = cache.store
        self._run = run
        self._service = client.caller.service
        self._bodies: Mapping[str, Body] = {}
        self._retriable: dict[str, list[str]] = {}
        self._final: dict[str, Reply] = {}
        self._most_requests = MAX_REQUESTS
        self._queue_was_full = False

    def ask(self, bodies: Mapping[str, Body]) -> dict[str, Reply]:
        """Return a reply for each key."""
        self._bodies = bodies
        replies: dict[str, Reply] = {}
        while True:
            # Read before the cache, so that a batch collected meanwhile shows in one of the two.
            opened = self._open_batches()
            missing = [key for key in bodies if key not in replies]
            replies |= {key: Reply.decode(value) for key, value in self._cache.get(missing).items()}
            replies = self._final | replies
            missing = [key for key in missing if key not in replies]
            if not missing:
                return replies
            wanted = set(missing)
            ours = [batch for batch in opened if not wanted.isdisjoint(batch.requests)]
            if self._queue_was_full and not ours:  # The run's other batches go first.
                ours = [batch for batch in opened if batch.run == self._run]
                self._queue_was_full = False
            for batch in ours:
                self._wait_for(batch.input_file)
            if not ours:
                self._collect_leftovers(opened)
                self._send(missing)

    def _open_batches(self) -> list[Row[Any]]:
        query = select(batches).where(batches.c.service == self._service, ~batches.c.collected)
        with self._store.read() as connection:
            return list(connection.execute(query))

    def _collect_leftovers(self, opened: list[Row[Any]]) -> None:
        """Take in what abandoned runs paid for, while the provider still has it."""
        for batch in opened:
            if batch.run != self._run and batch.provider_id:
                with suppress(IncompleteError):
                    self._advance(batch.input_file)

    def _send(self, keys: list[str]) -> None:
        """Submit as many requests as the limits and the budget allow, and wait for them."""
        meter, reserved = self._gateway.meter, Spend()
        lines: dict[str, bytes] = {}
        size, booked = 0, False
        try:
            for key in keys[: self._most_requests]:
                request = {"custom_id": key, "method": "POST", "url": self._api.path}
                line = json.dumps(request | {"body": self._bodies[key]}).encode() + b"\n"
                estimate = self._client.billing.estimate(self._bodies[key], batch=True)
                if (lines and size + len(line) > MAX_BYTES) or not self._reserve(estimate):
                    break
                reserved += estimate if meter.capped else Spend()
                lines[key] = line
                size += len(line)
            if not lines:
                self._pause(1)  # Other batches hold what is left of the budget.
                return
            input_file = self._api.upload(b"".join(lines.values()))
            with self._store.lock(f"batch:{input_file}"):
                row = self._record(input_file, list(lines), reserved)
                booked = True
                batch_id = self._submit(row, maybe_submitted=False)
            log.info(
                "Submitted batch %s of %s requests. You may stop, and resume the run later.",
                batch_id,
                f"{len(lines):,}",
            )
            self._wait_for(input_file)
        finally:
            meter.release(reserved, stays_booked=booked)

    def _reserve(self, estimate: Spend) -> bool:
        meter = self._gateway.meter
        try:
            return not meter.capped or meter.reserve(estimate)
        except BudgetSpentError:
            # Batches from before a restart hold the most that they may take, and give some back.
            if any(batch.run == self._run for batch in self._open_batches()):
                return False
            raise

    def _record(self, input_file: str, keys: list[str], reserved: Spend) -> Row[Any]:
        row = insert(batches).values(
            input_file=input_file,
            service=self._service,
            run=self._run,
            created=datetime.now(UTC),
            requests=keys,
            receipt=self._gateway.meter.receipt(reserved),
            collected=False,
        )
        with self._store.write() as connection:
            return connection.execute(row.returning(batches)).one()

    def _wait_for(self, input_file: str) -> None:
        pause = 0.2
        while not self._advance(input_file):
            self._pause(pause)
            pause = min(60.0, pause * 1.5)

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            if self._gateway.stopped:
                raise self._gateway.stopped
            time.sleep(0.1)

    def _advance(self, input_file: str) -> bool:
        """Take a batch one step further. Return whether it has been collected."""
        with self._store.lock(f"batch:{input_file}"):
            with self._store.read() as connection:
                row = connection.execute(
                    select(batches).where(batches.c.input_file == input_file)
                ).first()
            if row is None or row.collected:
                return True
            if row.provider_id is None:
                self._resubmit(row)
                return False
            try:
                batch = self._api.look_up(row.provider_id)
                if batch.get("status") not in _ENDED:
                    return False
                self._collect(row, batch)
            except GoneError:
                # Sooner than that, a wrong key or project is likelier than a deletion.
                if datetime.now(UTC) - row.created < _RESULTS_KEPT_FOR:
                    raise
                self._close(row)
            return True

    def _resubmit(self, row: Row[Any]) -> None:
        """Finish a submission that a crash or a refusal cut short."""
        if datetime.now(UTC) - row.created > _RESULTS_KEPT_FOR:
            self._close(row)
            return
        self._submit(row, maybe_submitted=True)

    def _submit(self, row: Row[Any], *, maybe_submitted: bool) -> str:
        try:
            batch_id = self._api.submit(
                row.input_file, row.created, maybe_submitted=maybe_submitted
            )
        except NotSubmittedError:
            self._close(row)
            raise
        with self._store.write() as connection:
            connection.execute(_changing(row.input_file).values(provider_id=batch_id))
        return batch_id

    def _collect(self, row: Row[Any], batch: Batch) -> None:
        answered: dict[str, bytes] = {}
        causes: dict[str, str] = {}
        fatal: EvalcoreError | None = None
        diagnosis, redact = None, self._client.caller.redact
        spent = Spend()
        for file_id in filter(None, [batch.get("output_file_id"), batch.get("error_file_id")]):
            for line in filter(bytes.strip, self._api.download(file_id).splitlines()):
                try:
                    result = parse_json(line)
                    key = str(result["custom_id"])
                except (Fault, Rejection, LookupError, TypeError):
                    raise IncompleteError(
                        f"The results of batch {batch['id']} came damaged."
                    ) from None
                try:
                    completion = read_completion(self._body_of(result))
                except Fault as fault:
                    causes[key] = redact(fault.message)
                except Rejection as rejection:
                    rejection.message = redact(rejection.message)
                    self._final[key] = rejection.as_reply()
                    diagnosis = diagnosis or rejection.diagnosis
                except EvalcoreError as error:
                    fatal = type(error)(redact(str(error)))
                else:
                    spent += self._client.billing.charge(
                        self._bodies.get(key, {}), completion, batch=True
                    )
                    answered[key] = completion.reply.encode().encode()
        self._cache.put(answered)
        self._gateway.meter.add(spent)
        self._close(row)
        if self._bodies.keys().isdisjoint(row.requests):
            return
        if fatal:
            raise fatal
        if answered:
            self._client.caller.proven = True
        if diagnosis and not self._client.caller.proven:
            raise InputError(redact(diagnosis))
        if batch["status"] in ("failed", "cancelled") and len(answered) < len(row.requests):
            self._after_failure(batch, len(row.requests))
            return
        self._most_requests = min(MAX_REQUESTS, 2 * self._most_requests)
        for key in set(row.requests) - answered.keys() - self._final.keys():
            self._retriable.setdefault(key, []).append(causes.get(key, f"batch {batch['status']}"))
            if len(self._retriable[key]) >= _ROUNDS:
                self._final[key] = Reply.failure(
                    f"{self._retriable[key][-1]} (in {_ROUNDS} batches)"
                )

    def _after_failure(self, batch: Batch, size: int) -> None:
        """Go on with smaller batches if the account's limit on queued tokens was the cause."""
        first = ((batch.get("errors") or {}).get("data") or [{}])[0]
        if first.get("code") != "token_limit_exceeded" or size == 1:
            cause = first.get("message") or "no cause given"
            raise IncompleteError(f"Batch {batch['id']} ended as {batch['status']}: {cause}")
        log.info("The provider's queue had no room for batch %s. Halving it.", batch["id"])
        self._most_requests, self._queue_was_full = size // 2, True

    def _body_of(self, result: dict[str, Any]) -> Any:
        response = result.get("response") or {
            "status_code": 500,
            "body": {"error": result.get("error")},
        }
        if response.get("status_code", 200) >= 300:
            sent = self._bodies.get(result["custom_id"], {}).keys() - {"model", "messages"}
            body = json.dumps(response.get("body")).encode()
            raise classify(self._service, response["status_code"], {}, body, parameters=sent)
        return response.get("body")

    def _close(self, row: Row[Any]) -> None:
        meter = self._gateway.meter
        meter.sync()  # What it cost is saved before what it held is given back.
        with self._store.write() as connection:
            connection.execute(_changing(row.input_file).values(collected=True))
            meter.refund(row.receipt, connection)
        meter.sync()


def _changing(input_file: str) -> Update:
    return update(batches).where(batches.c.input_file == input_file)
