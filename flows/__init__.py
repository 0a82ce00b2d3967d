"""Prefect flows, which only order tasks."""
