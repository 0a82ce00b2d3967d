"""Prefect tasks: one library step each, with its retries."""
