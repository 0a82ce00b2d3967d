"""The runs that make up each suite's baseline."""

from sqlalchemy import JSON, Boolean, Column, Integer, Table, Text

from evalcore.store.schema import UtcTime, metadata

baseline_parts = Table(
    "baseline_parts",
    metadata,
    Column("suite", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("adopted", Boolean, nullable=False),
    Column("since", UtcTime, nullable=False),
    Column("origin", JSON, nullable=False),
)
