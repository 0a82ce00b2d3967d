"""Access tokens, and the browsers that signed in with them. Only digests of secrets are kept."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text, UniqueConstraint

from evalcore.store.schema import UtcTime, metadata

tokens = Table(
    "tokens",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created", UtcTime, nullable=False),
    UniqueConstraint("role", "name"),
)

browser_sessions = Table(
    "browser_sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("token", Integer, ForeignKey("tokens.id", ondelete="CASCADE"), nullable=False),
    Column("expires", UtcTime, nullable=False),
)
