"""Exporting training data: select, clean, split and write."""
