"""Notifications, delivered from the database with retries."""
