"""The index of runs, and the journal that holds answers until their chunk is published."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text

from evalcore.store.schema import UtcTime, metadata

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("suite", Text, nullable=False),
    Column("trigger", Text, nullable=False),
    Column("started", UtcTime, nullable=False),
    Column("updated", UtcTime, nullable=False),
    Column("finished", UtcTime),
    Column("verdict", Text),
    Column("occasion", Text),
    Column("target_key", Text, nullable=False, index=True),
    Column("resume_key", Text, nullable=False, index=True),
    Column("resumable", Boolean, nullable=False),
    Column("summary", JSON(none_as_null=True)),
    Index(None, "suite", "started"),
)

answers = Table(
    "answers",
    metadata,
    Column("run", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("reply", Text, nullable=False),
)
