"""The typed contents of suite, monitor, experiment and project files."""
