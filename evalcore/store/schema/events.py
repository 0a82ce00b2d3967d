"""The journal of events, the list of their Parquet files, and the ids that were seen."""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, Table, Text

from evalcore.store.schema import metadata

# Times are microseconds since 1970, as in Arrow. A part holds events of one kind and UTC day:
# in `data` while it is in the journal, and in the file at `path` once it is compacted.
event_parts = Table(
    "event_parts",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("kind", Text, nullable=False),
    Column("day", Integer, nullable=False),
    Column("first", BigInteger, nullable=False),
    Column("last", BigInteger, nullable=False),
    Column("events", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("path", Text, index=True),
    Column("data", LargeBinary),
    Index(None, "kind", "day"),
)

event_ids = Table(
    "event_ids",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("time", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)
