"""What paid calls returned, and what they cost."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, LargeBinary, Table, Text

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

# A row is written before the provider hears of the batch, and lasts until its run is over.
batches = Table(
    "batches",
    metadata,
    Column("input_file", Text, primary_key=True),
    Column("service", Text, nullable=False, index=True),
    Column("run", Text, nullable=False, index=True),
    Column("created", UtcTime, nullable=False),
    Column("provider_id", Text),
    Column("requests", JSON, nullable=False),
    Column("receipt", JSON, nullable=False),  # For the budget that it holds until it is collected.
    Column("collected", Boolean, nullable=False),
)
