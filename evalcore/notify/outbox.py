"""Notifications wait in the database until each channel has taken them."""

import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Row, select, update

from evalcore.errors import InputError
from evalcore.notify.channels import Channel, channels
from evalcore.notify.redaction import redact
from evalcore.notify.web_calls import DeliveryError
from evalcore.settings.project import Project
from evalcore.store.schema.outbox import deliveries, messages
from evalcore.store.store import Store

log = logging.getLogger(__name__)

FIRST_WAIT = timedelta(seconds=10)
LONGEST_WAIT = timedelta(minutes=15)
GIVE_UP_AFTER = timedelta(days=7)
# Messages keep their order, but one that a channel will never take must not block the rest.
OVERTAKEN_AFTER_ATTEMPTS = 10
# WeCom takes 2,048 bytes in all, and a Chinese character has three.
MAX_TITLE_BYTES, MAX_BODY_BYTES = 200, 1400

_MARKUP = re.compile(r"<(?=[A-Za-z!@#/])|@(?=everyone|here|channel|all)")


@dataclass(frozen=True)
class Message:
    key: str
    """Names the occasion. A key that was queued before is not queued again."""
    title: str
    body: str
    link: str | None = None


def _as_text(text: str, max_bytes: int) -> str:
    """Keep chat services from reading tags and mentions into users' text, and keep it short."""
    inert = _MARKUP.sub(lambda found: "‹" if found[0] == "<" else "＠", redact(text))
    encoded = inert.replace("\0", "").encode(errors="replace")
    return encoded[:max_bytes].decode(errors="ignore") + ("…" if len(encoded) > max_bytes else "")


def enqueue(store: Store, project: Project, message: Message) -> bool:
    """Queue the message for every channel. Return False if its key was queued before."""
    now = datetime.now(UTC)
    title = _as_text(" ".join(message.title.split()), MAX_TITLE_BYTES)
    body = "\n".join(filter(None, [_as_text(message.body, MAX_BODY_BYTES), message.link]))
    insert = store.insert(messages).on_conflict_do_nothing().returning(messages.c.key)
    row = {"key": message.key, "created": now, "title": title, "body": body or title}
    waiting = [
        {"key": message.key, "channel": channel.id, "attempts": 0, "next_attempt": now}
        for channel in channels(project)
    ]
    with store.write() as connection:
        is_new = connection.scalar(insert.values(row)) is not None
        if is_new and waiting:
            connection.execute(deliveries.insert(), waiting)
    return is_new


def deliver(store: Store, project: Project, *, only_due: bool = False) -> int:
    """Send what waits, and return how many deliveries succeeded. A failure is logged, not raised.

    A caller that comes back every few seconds passes `only_due`, to respect the waits between
    attempts.
    """
    query = select(deliveries.c.channel).where(deliveries.c.next_attempt.is_not(None)).distinct()
    with store.read() as connection:
        waiting = set(connection.scalars(query))
    busy = [channel for channel in channels(project) if channel.id in waiting]
    if not busy:
        return 0
    with ThreadPoolExecutor(len(busy)) as pool:
        jobs = [pool.submit(copy_context().run, _drain, store, each, only_due) for each in busy]
    return sum(job.result() for job in jobs)


def _drain(store: Store, channel: Channel, only_due: bool) -> int:
    query = (
        select(messages, deliveries.c.attempts, deliveries.c.next_attempt)
        .join(deliveries)
        .where(deliveries.c.channel == channel.id, deliveries.c.next_attempt.is_not(None))
        .order_by(messages.c.created)
    )
    delivered = 0
    with store.lock(f"channel:{channel.id}"):
        with store.read() as connection:
            rows = connection.execute(query).all()
        for row in rows:
            due = not only_due or row.next_attempt <= datetime.now(UTC)
            if due and _attempt(store, channel, row):
                delivered += 1
            elif row.attempts < OVERTAKEN_AFTER_ATTEMPTS:
                break
    return delivered


def _attempt(store: Store, channel: Channel, row: Row[Any]) -> bool:
    now = datetime.now(UTC)
    values: dict[str, Any] = {"delivered": now, "next_attempt": None, "error": None}
    try:
        channel.sender()(row.title, row.body)
    except (DeliveryError, InputError) as error:
        wait = min(FIRST_WAIT * 2 ** min(row.attempts, 16), LONGEST_WAIT)
        again = now - row.created < GIVE_UP_AFTER
        values = {"next_attempt": now + wait if again else None, "error": str(error)}
        log.warning(
            "Notifying %s failed: %s. %s",
            channel.label,
            str(error).rstrip("."),
            "The message is kept and will be sent again." if again else "It was given up.",
        )
    this = update(deliveries).where(deliveries.c.key == row.key, deliveries.c.channel == channel.id)
    with store.write() as connection:
        connection.execute(this.values(attempts=row.attempts + 1, **values))
    return values["error"] is None
