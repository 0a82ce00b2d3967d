"""Events from the live application: journal, compaction and reading."""
