"""Experiments that were started, and each change of their state. A draft is only a file."""

from sqlalchemy import JSON, Column, ForeignKey, Integer, Table, Text

from evalcore.store.schema import UtcTime, metadata

experiments = Table(
    "experiments",
    metadata,
    Column("name", Text, primary_key=True),
    Column("design", Text, nullable=False),  # JSON text, because the order of variants matters.
    Column("harmed", JSON, nullable=False),  # The variants whose harm was announced.
    Column("analysed", UtcTime),
    Column("decision", Text),
    Column("users", Integer),
    Column("winner", Text),  # The last variant that an analysis said to ship.
    Column("refused", Integer, nullable=False, default=0),
    Column("refusal", Text),  # The cause of the latest.
    Column("summary", Text),  # The final analysis, once it is completed.
)

experiment_changes = Table(
    "experiment_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("experiment", Text, ForeignKey("experiments.name"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text),
)
