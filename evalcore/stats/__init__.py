"""Intervals, tests, agreement and detectors: arrays in, named records out, no I/O."""
