"""What the live application imports. It needs only the standard library."""
