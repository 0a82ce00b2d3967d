"""User feedback, from the inbox to training files."""
