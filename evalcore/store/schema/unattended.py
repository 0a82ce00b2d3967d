"""What schedules, the prompt watcher and flow runs must remember across restarts."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Table, Text

from evalcore.store.schema import UtcTime, metadata

# A row stays until the server is known to have the flow run's final state.
live_flow_runs = Table(
    "live_flow_runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("server", Text, nullable=False),
    Column("ended", UtcTime),  # Null while it runs, and if its process was killed.
    Column("state", JSON(none_as_null=True)),
)

flow_links = Table(
    "flow_links",
    metadata,
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("flow_run", Text, nullable=False),
    Column("ui_url", Text),  # Null for the project's own server, whose port can change.
)

firings = Table(
    "firings",
    metadata,
    Column("deployment", Text, primary_key=True),
    Column("started", UtcTime, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("file", Text, primary_key=True),
    Column("suite", Text, nullable=False),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("covered_until", UtcTime, nullable=False),
)

watched_suites = Table(
    "watched_suites",
    metadata,
    Column("file", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("evaluated", Boolean, nullable=False),
)

last_outcomes = Table(
    "last_outcomes",
    metadata,
    Column("file", Text, primary_key=True),
    Column("outcome", Text, nullable=False),
)
