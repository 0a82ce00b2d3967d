"""Getting the samples that a source names, for looking at them rather than running them."""

import logging

import pyarrow as pa

from evalcore.datasets.reading import open_dataset
from evalcore.datasets.selection import select
from evalcore.datasets.snapshots import stored_tables, stored_version
from evalcore.datasets.versions import location_of
from evalcore.settings.dataset import DatasetSource
from evalcore.store.store import Store

logger = logging.getLogger(__name__)


def load_samples(
    source: DatasetSource, store: Store | None = None, *, complete: bool = True, quiet: bool = False
) -> pa.Table:
    """Return the selected samples. Only a pinned version needs the `store`."""
    if source.version and store:
        location = location_of(store, stored_version(store, source, source.version).version)
        return pa.concat_tables(select(stored_tables(location), source.where, str(source.path)))
    with open_dataset(source) as file:
        if not quiet:
            logger.info("Reading %s.", file.describe())
        tables = file.tables(complete=complete)
        return pa.concat_tables(select(tables, source.where, str(source.path)))
