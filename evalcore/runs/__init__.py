"""Offline evaluation: the steps of a run, baselines and the gate."""
