"""The history of each dataset, and the labels of its versions."""

from sqlalchemy import Column, Integer, Table, Text

from evalcore.store.schema import UtcTime, metadata

dataset_versions = Table(
    "dataset_versions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("path", Text, nullable=False),
    Column("samples", Integer, nullable=False),
    Column("selection", Text),
    Column("created", UtcTime, nullable=False),
)

dataset_labels = Table(
    "dataset_labels",
    metadata,
    Column("name", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("version", Text, nullable=False),
)
