"""Queueing and sending notifications from a flow."""

from collections.abc import Sequence

from evalcore.notify.outbox import Message, deliver, enqueue
from evalcore.settings.project import Project
from evalcore.store.store import Store
from evalcore.tasks.base import step


def send_messages(project: Project, messages: Sequence[Message] = ()) -> int:
    """Queue the messages, then send all that wait. Return how many deliveries succeeded."""
    with Store.open(project) as store:
        for message in messages:
            enqueue(store, project, message)
        return deliver(store, project)


notify = step(send_messages, name="notify")
