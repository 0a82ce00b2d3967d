"""What paid calls returned, and what they cost."""

from sqlalchemy import BigInteger, Boolean, Column, Date, Float, LargeBinary, Table, Text

from evalcore.store.schema import UtcTime, metadata

cache = Table(
    "cache",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
    Column("used", UtcTime, nullable=False),
    Column("from_production", Boolean, nullable=False),
)

daily_spend = Table(
    "daily_spend",
    metadata,
    Column("day", Date, primary_key=True),
    Column("tokens", BigInteger, nullable=False),
    Column("usd", Float, nullable=False),
)
