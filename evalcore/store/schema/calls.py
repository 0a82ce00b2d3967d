"""What paid calls returned, and what they cost."""

from sqlalchemy import BigInteger, Boolean, Column, Float, LargeBinary, Table, Text

from evalcore.store.schema import UtcTime, metadata

cache = Table(
    "cache",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
    Column("used", UtcTime, nullable=False),
    Column("from_production", Boolean, nullable=False),
)

spend = Table(
    "spend",
    metadata,
    Column("account", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("usd", Float, nullable=False),
    Column("unpriced_calls", BigInteger, nullable=False),
)
