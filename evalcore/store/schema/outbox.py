"""Notifications, and which channels still wait for each."""

from sqlalchemy import Column, ForeignKey, Index, Integer, Table, Text

from evalcore.store.schema import UtcTime, metadata

messages = Table(
    "messages",
    metadata,
    Column("key", Text, primary_key=True),
    Column("created", UtcTime, nullable=False),
    Column("title", Text, nullable=False),
    Column("body", Text, nullable=False),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("key", Text, ForeignKey("messages.key", ondelete="CASCADE"), primary_key=True),
    Column("channel", Text, primary_key=True),  # A hash: the address is a secret.
    Column("attempts", Integer, nullable=False),
    Column("next_attempt", UtcTime),  # Null once it was delivered or given up.
    Column("delivered", UtcTime),
    Column("error", Text),
    Index(None, "next_attempt"),
)
