"""Production monitors and their incidents."""
