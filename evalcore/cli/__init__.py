"""The evalcore command."""
