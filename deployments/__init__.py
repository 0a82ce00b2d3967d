"""Schedules, triggers and the local Prefect server."""
