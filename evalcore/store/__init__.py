"""Where results live: Parquet for bulk data, SQL for state and journals."""
