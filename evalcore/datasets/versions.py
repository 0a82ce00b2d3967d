"""The history of datasets in the store."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import select

from evalcore.errors import InputError
from evalcore.settings.dataset import DatasetSource
from evalcore.settings.project import find_project
from evalcore.store.schema.datasets import dataset_labels, dataset_versions
from evalcore.store.store import Store


@dataclass(frozen=True)
class Version:
    name: str
    version: str
    path: str
    samples: int
    selection: str | None
    """The conditions by which it was cut from a whole dataset, if it was."""
    created: datetime
    labels: list[str]


def name_of(source: DatasetSource) -> str:
    """Return what the source's versions are listed under."""
    if source.name:
        return source.name
    # With its folders, or data/en/test.csv and data/zh/test.csv would share their labels.
    within = source.path.relative_to(find_project(source.path.parent).folder)
    return within.with_suffix("").as_posix().removeprefix("data/")


def location_of(store: Store, version: str) -> str:
    return store.location("datasets", f"{version}.parquet")


def record(
    store: Store, name: str, version: str, path: str, samples: int, selection: str | None
) -> None:
    row = {"name": name, "version": version, "path": path, "samples": samples}
    statement = store.insert(dataset_versions).values(
        **row, selection=selection, created=datetime.now(UTC)
    )
    with store.write() as connection:
        connection.execute(statement.on_conflict_do_nothing())


def attach_label(store: Store, name: str, label: str, version: str) -> str:
    """Return the version that has the label. A label never moves, so that a pin holds."""
    labels = dataset_labels.c
    statement = store.insert(dataset_labels).values(name=name, label=label, version=version)
    with store.write() as connection:
        connection.execute(statement.on_conflict_do_nothing())
        query = select(labels.version).where(labels.name == name, labels.label == label)
        return str(connection.scalar(query))


def history(store: Store, name: str | None = None) -> list[Version]:
    """Return the versions of one dataset, or of all, newest first."""
    query = select(dataset_versions).order_by(dataset_versions.c.created.desc())
    if name is not None:
        query = query.where(dataset_versions.c.name == name)
    labels: dict[tuple[str, str], list[str]] = {}
    with store.read() as connection:
        for row in connection.execute(select(dataset_labels).order_by(dataset_labels.c.label)):
            labels.setdefault((row.name, row.version), []).append(row.label)
        return [
            Version(**row._asdict(), labels=labels.get((row.name, row.version), []))
            for row in connection.execute(query)
        ]


def find_version(store: Store, name: str, reference: str) -> Version | None:
    """Return the version that has this label, or whose hash starts so."""
    versions = history(store, name)
    found = [version for version in versions if reference in version.labels]
    if not found and re.fullmatch("[0-9a-f]{4,}", reference):
        found = [version for version in versions if version.version.startswith(reference)]
    if len(found) > 1:
        raise InputError(f"Several versions of '{name}' start with {reference}. Give more digits.")
    return found[0] if found else None
