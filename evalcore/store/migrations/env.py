"""Alembic's entry point. The caller hands over an open transaction."""

from alembic import context

from evalcore.store.schema import all_tables

# Batch mode, because SQLite alters a table by copying it.
context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=all_tables(),
    render_as_batch=True,
)
context.run_migrations()
