"""Monitors: how far each has come, its series and its incidents. None of it is customers' text."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from evalcore.store.schema import UtcTime, metadata


def _monitor(*, primary_key: bool = False) -> Column[str]:
    owner = ForeignKey("monitors.name", ondelete="CASCADE")
    return Column("monitor", Text, owner, nullable=False, primary_key=primary_key)


# Windows are numbered from `origin`, in microseconds since 1970.
monitors = Table(
    "monitors",
    metadata,
    Column("name", Text, primary_key=True),
    Column("file", Text, nullable=False),
    Column("settings", Text, nullable=False),  # JSON text, because the order of metrics matters.
    Column("measured", JSON, nullable=False),  # The metrics whose past has been computed.
    Column("origin", BigInteger, nullable=False),
    Column("started", UtcTime, nullable=False),
    Column("checked", UtcTime),
    Column("calls", Integer, nullable=False),
    Column("watermark", BigInteger),  # The first window that was not handled yet.
    Column("passed", BigInteger),  # How many events lay before the newest handled window.
    Column("windows", BigInteger, nullable=False),
    Column("events", BigInteger, nullable=False),
    Column("broken", BigInteger, nullable=False),
    Column("late", BigInteger, nullable=False),
)

monitor_files = Table(
    "monitor_files",
    metadata,
    _monitor(primary_key=True),
    Column("path", Text, primary_key=True),
    Column("progress", Text, nullable=False),
)

monitor_series = Table(
    "monitor_series",
    metadata,
    Column("id", Integer, primary_key=True),
    _monitor(),
    Column("metric", Text, nullable=False),
    Column("slice", Text, nullable=False),  # Empty for all events together.
    Column("definition", Text, nullable=False),
    Column("points", BigInteger, nullable=False),
    Column("last_window", BigInteger, nullable=False),
    Column("episode", JSON(none_as_null=True)),
    UniqueConstraint("monitor", "metric", "slice"),
)

monitor_points = Table(
    "monitor_points",
    metadata,
    Column("series", ForeignKey("monitor_series.id", ondelete="CASCADE"), primary_key=True),
    Column("block", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

incidents = Table(
    "incidents",
    metadata,
    Column("id", Integer, primary_key=True),
    _monitor(),
    Column("metric", Text, nullable=False),
    Column("slice", Text, nullable=False),
    Column("occasion", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("level", Text, nullable=False),
    Column("opened", UtcTime, nullable=False, index=True),
    Column("resolved", UtcTime),
    Column("ending", Text),
    Column("seen", UtcTime, nullable=False),
    Column("value", Double, nullable=False),
    Column("expected", Double),
    Column("threshold", Double),
    Column("suffix", Text, nullable=False),
    Column("concentration", JSON(none_as_null=True)),
    Column("examples", JSON, nullable=False),
    Column("call", Integer, nullable=False),  # The monitor's call that last changed it.
    Column("announced", Text),  # The level that the channels last heard of.
    Column("is_news", Boolean, nullable=False),
    UniqueConstraint("monitor", "metric", "slice", "occasion"),
    Index(None, "monitor", "resolved"),
)
